import type { Dialect } from 'kysely';
import type { ColumnTypes } from '../../../migrations/migration.js';
import type { Db } from './tables.js';

/** All that differs between the two databases. */
export interface Driver {
  dialect: Dialect;
  types: ColumnTypes;
  /** Opens a migration's transaction. Other replicas wait here until it ends. */
  beginMigration: (db: Db) => Promise<void>;
  /** Opens a write's transaction. Other writers wait here until it ends. */
  beginWrite: (db: Db) => Promise<void>;
}
