import type { Kysely } from 'kysely';
import type { ConsoleTables } from '../console/tables.js';
import type { LogTables } from '../log/tables.js';
import type { RequestTables } from '../requests/tables.js';
import type { TokenTables } from '../tokens/tables.js';
import type { UsageTables } from '../usage/tables.js';
import type { WebhookTables } from '../webhooks/tables.js';
import type { Hold } from './hold.js';

/** The one row that every write locks, and that tells each replica what changed. */
export interface State {
  /** How many entries were ever logged. A sequence would leave gaps. */
  entries: number;
  policy_version: number;
  token_revocations: number;
  hold: Hold | null;
  /** During a move, its id. In a registry with no entries, the last policy of the one that was lost. */
  hold_note: string | null;
}

export interface Tables
  extends ConsoleTables, LogTables, RequestTables, TokenTables, UsageTables, WebhookTables {
  schema_version: { version: number };
  state: State;
}

/** The database, or the transaction of a write. */
export type Db = Kysely<Tables>;
