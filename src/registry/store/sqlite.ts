import { closeSync, existsSync, openSync } from 'node:fs';
import Database from 'better-sqlite3';
import { sql, SqliteDialect } from 'kysely';
import { LRUCache } from 'lru-cache';
import { makePrivateFolder } from '../../client/private-file.js';
import { LONG_WRITE_LOCK_WAIT_MS, SQLITE_LOCK_WAIT_MS } from '../limits.js';
import type { Driver } from './driver.js';
import { sqliteFile } from './location.js';
import type { Row } from './schema.js';
import type { Db } from './tables.js';

const PREPARED_STATEMENTS = 500;
export const SQLITE_TYPES: Driver['types'] = { bytes: 'blob', rowNumber: 'integer' };

export function sqliteDriver(folder: string): Driver {
  const file = sqliteFile(folder);
  if (!existsSync(file)) {
    // The file holds the log key. SQLite gives its journal the same mode.
    makePrivateFolder(folder);
    closeSync(openSync(file, 'a', 0o600));
  }
  const database = new Database(file);
  try {
    database.pragma('journal_mode = WAL');
    // An acknowledged entry that a power cut loses is a fork.
    database.pragma('synchronous = FULL');
    database.pragma('fullfsync = ON');
    database.pragma('foreign_keys = ON');
    // Otherwise each write's savepoint copies its pages to a temporary file.
    database.pragma('temp_store = MEMORY');
  } catch (error) {
    database.close();
    throw error;
  }
  const prepared = new LRUCache<string, Database.Statement>({
    max: PREPARED_STATEMENTS,
    memoMethod: (text) => database.prepare(text),
  });
  const begin = async (db: Db): Promise<void> => {
    await sql`begin immediate`.execute(db);
  };
  return {
    dialect: new SqliteDialect({
      database: { prepare: (text) => prepared.memo(text), close: () => database.close() },
    }),
    types: SQLITE_TYPES,
    async beginMigration(db) {
      await begin(db);
      database.pragma(`busy_timeout = ${SQLITE_LOCK_WAIT_MS}`);
    },
    beginWrite: begin,
    async beginLongWrite(db) {
      // Nothing else runs in this process, and a busy registry may hold the lock again and again.
      database.pragma(`busy_timeout = ${LONG_WRITE_LOCK_WAIT_MS}`);
      await begin(db);
    },
    async beginRead(db) {
      await sql`begin`.execute(db);
    },
    rowsOf: (db, { name }) =>
      db
        .selectFrom(name as 'state')
        .selectAll()
        .$castTo<Row>()
        .stream(),
  };
}
