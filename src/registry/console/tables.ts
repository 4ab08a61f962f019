import type { Role } from '../../client/api/types.js';

export interface SessionRow {
  /** Of the secret in the cookie. */
  hash: string;
  name: string;
  role: Role;
  /** Set for a token login, which ends when its token does. */
  token_hash: string | null;
  expires_at: number;
}

export interface ConsoleTables {
  sessions: SessionRow;
  /** The tools of every snapshot that was ever approved. It is derived from the log, and only feeds labels. */
  tool_names: { skeleton: string; name: string; server: string };
  /** The position of the last entry that `tool_names` takes in. */
  tool_names_read: { position: number };
}
