import type { Kysely } from 'kysely';
import { MIGRATIONS } from '../../../migrations/index.js';
import { Failure } from '../failure.js';
import type { Driver } from './driver.js';
import type { Db } from './tables.js';
import { inTransaction } from './transaction.js';

/** During an upgrade, another replica is already new. */
const RETRY_SECONDS = 2;

/** All or nothing, and once however many replicas start together. */
export function migrate(database: Db, driver: Driver): Promise<void> {
  return inTransaction(database, driver.beginMigration, async (db) => {
    await db.schema
      .createTable('schema_version')
      .ifNotExists()
      .addColumn('version', 'integer', (column) => column.notNull())
      .execute();
    const { version } = (await db.selectFrom('schema_version').selectAll().executeTakeFirst()) ?? {
      version: 0,
    };
    checkSchemaVersion(version);
    if (version === MIGRATIONS.length) return;
    for (const migration of MIGRATIONS.slice(version)) await migration(db as Kysely<unknown>, driver.types);
    await db.deleteFrom('schema_version').execute();
    await db.insertInto('schema_version').values({ version: MIGRATIONS.length }).execute();
  });
}

export function checkSchemaVersion(version: number): void {
  if (version <= MIGRATIONS.length) return;
  throw new Failure(
    503,
    'outdated',
    `The database is from a newer release of toolvouch (schema ${version}; this release knows ${MIGRATIONS.length}). Upgrade toolvouch.`,
    RETRY_SECONDS,
  );
}
