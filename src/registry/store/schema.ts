// The tables that the migrations make. It is asked of the migrations, so that no table can be forgotten.
import Database from 'better-sqlite3';
import { Kysely, SqliteDialect } from 'kysely';
import { MIGRATIONS } from '../../../migrations/index.js';
import { SQLITE_TYPES } from './sqlite.js';

export interface TableShape {
  name: string;
  columns: string[];
  /** The columns that hold bytes, which alone can be large. */
  bytes: string[];
}

export type Row = Record<string, string | number | Buffer | null>;

/** In the order of their creation, so each comes after those that it refers to. */
export async function tableShapes(): Promise<TableShape[]> {
  const database = new Database(':memory:');
  try {
    const db = new Kysely<unknown>({ dialect: new SqliteDialect({ database }) });
    for (const migration of MIGRATIONS) await migration(db, SQLITE_TYPES);
    const names = database.prepare("select name from sqlite_schema where type = 'table' order by rowid");
    const columnsOf = database.prepare<[string], { name: string; type: string }>(
      'select name, type from pragma_table_info(?)',
    );
    return (names.pluck().all() as string[]).map((table) => {
      const columns = columnsOf.all(table);
      return {
        name: table,
        columns: columns.map(({ name }) => name),
        bytes: columns.filter(({ type }) => type.toLowerCase() === 'blob').map(({ name }) => name),
      };
    });
  } finally {
    database.close();
  }
}
