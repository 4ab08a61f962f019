import type { Kysely } from 'kysely';

/** The column types whose names differ between SQLite and PostgreSQL. Times are `bigint` milliseconds. */
export interface ColumnTypes {
  /** For whatever is signed or hashed, or may hold any character. */
  bytes: 'blob' | 'bytea';
  /** For a primary key that counts rows. SQLite then keeps the table in that order, and needs no index for it. */
  rowNumber: 'integer' | 'bigint';
}

/** Runs inside the one transaction that upgrades the database. */
export type Migration = (db: Kysely<unknown>, types: ColumnTypes) => Promise<void>;
