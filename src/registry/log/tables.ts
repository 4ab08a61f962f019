import type { EntryKind } from '../../client/api/types.js';
import type { Digest } from '../../snapshot/snapshot.js';

/** `entry` and `integrated_time` are the record. The other columns are derived, to find and judge entries fast. */
export interface EntryRow {
  /** Counts from zero with no gap, through every log that the registry has kept. */
  position: number;
  /** The position of the first entry of its log. Its index in that log is `position - log`. */
  log: number;
  kind: EntryKind;
  statement_id: Digest;
  signer: string;
  /** In seconds. */
  integrated_time: number;
  server: string | null;
  digest: Digest | null;
  verifier_id: string | null;
  /** When an approval expires under the current policy. Null once it is renewed or revoked. */
  lapses_at: number | null;
  search_text: string;
  /** A `Decision`, as JSON. */
  decision: Buffer | null;
  /** An `Entry`, as JSON. */
  entry: Buffer;
}

export interface LogTables {
  entries: EntryRow;
  subtrees: { log: number; node: number; hash: Buffer };
  /** Between these times, the server may have a partial quorum. */
  shortfalls: { server: string; begins: number; ends: number };
  log_keys: { hint: string; private_key: string };
  policies: { version: number; position: number };
}
