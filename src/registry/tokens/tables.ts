import type { Role } from '../../client/api/types.js';

export interface TokenRow {
  id: string;
  hash: string;
  name: string;
  role: Role;
  created_at: number;
  expires_at: number;
  revoked_at: number | null;
  /** Counts up, so that a replica can ask which tokens were revoked since it last looked. */
  revocation_number: number | null;
}

export interface TokenTables {
  tokens: TokenRow;
}
