import type { Kysely } from 'kysely';

/** The column types whose names differ between SQLite and PostgreSQL. Times are `bigint` milliseconds. */
export interface ColumnTypes {
  /** For whatever is signed or hashed, or may hold any character. */
  bytes: 'blob' | 'bytea';
}

/** Runs inside the one transaction that upgrades the database. */
export type Migration = (db: Kysely<unknown>, types: ColumnTypes) => Promise<void>;
