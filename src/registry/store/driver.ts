import type { Dialect } from 'kysely';
import type { ColumnTypes } from '../../../migrations/migration.js';
import type { Row, TableShape } from './schema.js';
import type { Db } from './tables.js';

/** All that differs between the two databases. */
export interface Driver {
  dialect: Dialect;
  types: ColumnTypes;
  /** Opens a migration's transaction. Other replicas wait here until it ends. */
  beginMigration: (db: Db) => Promise<void>;
  /** Opens a write's transaction. Other writers wait here until it ends. */
  beginWrite: (db: Db) => Promise<void>;
  /** The same, for a write that may pause for as long as it needs. */
  beginLongWrite: (db: Db) => Promise<void>;
  /** Opens a transaction that sees one moment, and holds up no writer. */
  beginRead: (db: Db) => Promise<void>;
  /** A whole table in bounded memory, inside a transaction. */
  rowsOf: (db: Db, table: TableShape) => AsyncIterable<Row>;
}
