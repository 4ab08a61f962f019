import { sql } from 'kysely';
import type { Db } from './tables.js';

const COMMIT = sql`commit`;
const ROLLBACK = sql`rollback`;

/** Kysely's own transactions cannot take a lock as they begin, and hide a full disk behind a failed rollback. */
export function inTransaction<T>(
  db: Db,
  begin: (db: Db) => Promise<void>,
  work: (db: Db) => Promise<T>,
): Promise<T> {
  return db.connection().execute(async (connection) => {
    try {
      await begin(connection);
      const result = await work(connection);
      await COMMIT.execute(connection);
      return result;
    } catch (error) {
      // The database may have ended the transaction itself, and the first error is the cause.
      await ROLLBACK.execute(connection).catch(() => undefined);
      throw error;
    }
  });
}
