import type { RequestSource, RequestState } from '../../client/api/types.js';
import type { Digest } from '../../snapshot/snapshot.js';

export interface RequestRow {
  /** Higher is newer. */
  number: number;
  server: string;
  digest: Digest;
  state: RequestState;
  /** Higher comes first in the queue. */
  priority: number;
  /** The snapshot's length, which counts against the share of `token_id`. */
  size: number;
  token_id: string;
  requester: string;
  /** The server and the requester, in lower case. The queue's index holds it, so that a search reads no rows in vain. */
  search_text: string;
  source: RequestSource;
  count: number;
  first_seen_at: number;
  last_seen_at: number;
}

export interface RequestTables {
  snapshots: { digest: Digest; bytes: Buffer };
  requests: RequestRow;
  /** Every name that a request or a statement has used. */
  servers: { server: string };
}
