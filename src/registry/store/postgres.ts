import { PostgresDialect, sql, type PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { UsageError } from '../../trust/errors.js';
import {
  MAX_PAGE_BYTES,
  POSTGRES_CONNECT_MS,
  POSTGRES_IDLE_WRITE_MS,
  POSTGRES_LOCK_WAIT_MS,
  POSTGRES_QUERY_MS,
  ROWS_PER_SCAN,
} from '../limits.js';
import type { Driver } from './driver.js';
import type { Row, TableShape } from './schema.js';
import type { Db } from './tables.js';

/** Any number that other users of the database are unlikely to lock. */
const MIGRATION_LOCK = 0x746f6f6c;

export function postgresDriver(url: string): Driver {
  if (!/^postgres(ql)?:\/\//i.test(url)) {
    throw new UsageError(
      'The database URL must begin with postgres://. For SQLite, name a folder with --data.',
    );
  }
  if (!URL.canParse(url.replace('@/', '@localhost/'))) {
    throw new UsageError(
      'The database URL is not a valid URL. Percent-encode any special character in its password.',
    );
  }
  const types = new pg.TypeOverrides();
  // Counts, sums, sizes and times all stay far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'toolvouch',
    types,
    keepAlive: true,
    connectionTimeoutMillis: POSTGRES_CONNECT_MS,
    query_timeout: POSTGRES_QUERY_MS,
    // This fails on a standby, from whose lagging data a replica would sign stale statuses. A primary may return as one.
    verify: (client, done) => void client.query('begin read write; commit').then(() => done(), done),
  });
  // A lost connection fails its query, and the pool replaces it. Unheard, its event would end the process.
  const ignore = (): void => undefined;
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  return {
    dialect: new PostgresDialect({
      pool: { connect: async () => discardedOnFault(await pool.connect()), end: () => pool.end() },
    }),
    types: { bytes: 'bytea', rowNumber: 'bigint' },
    async beginMigration(db) {
      await sql`begin isolation level read committed`.execute(db);
      await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK})`.execute(db);
    },
    beginWrite: (db) => beginWrite(db, POSTGRES_IDLE_WRITE_MS),
    beginLongWrite: (db) => beginWrite(db, 0),
    async beginRead(db) {
      await sql`begin isolation level repeatable read read only`.execute(db);
    },
    rowsOf,
  };
}

async function beginWrite(db: Db, idleMs: number): Promise<void> {
  await sql
    .raw(
      `begin isolation level read committed;
      set local idle_in_transaction_session_timeout = ${idleMs};
      set local lock_timeout = ${POSTGRES_LOCK_WAIT_MS};
      select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off';
      select 1 from state for update`,
    )
    .execute(db);
}

/** One cursor runs ahead over the rows' sizes, to say how many the other may fetch at once. */
async function* rowsOf(db: Db, { name, bytes }: TableShape): AsyncGenerator<Row> {
  const lengths = bytes.map((column) => sql`coalesce(octet_length(${sql.ref(column)}), 0)`);
  const from = sql`from ${sql.table(name)} order by ctid`;
  const fetch = async <T>(count: number, cursor: string): Promise<T[]> =>
    (await sql.raw<T>(`fetch forward ${count} from ${cursor}`).execute(db)).rows;
  await sql`declare sizes cursor for select ${sql.join([sql`0`, ...lengths], sql` + `)} as size ${from}`.execute(
    db,
  );
  await sql`declare contents cursor for select * ${from}`.execute(db);
  for (let sizes; (sizes = await fetch<{ size: number }>(ROWS_PER_SCAN, 'sizes')).length > 0;) {
    let [count, total] = [0, 0];
    for (const [at, { size }] of sizes.entries()) {
      [count, total] = [count + 1, total + size];
      if (total < MAX_PAGE_BYTES && at < sizes.length - 1) continue;
      yield* await fetch<Row>(count, 'contents');
      [count, total] = [0, 0];
    }
  }
  await sql`close all`.execute(db);
}

/**
 * After a timeout a connection may still be inside its transaction. Back in the pool it would show readers
 * entries that were never committed, and a checkpoint over those is a fork.
 */
function discardedOnFault(client: pg.PoolClient): PostgresPoolClient {
  let fault: Error | undefined;
  const query = async (text: string, parameters: unknown[]): Promise<pg.QueryResult> => {
    if (fault) throw fault;
    try {
      return await client.query(text, parameters);
    } catch (error) {
      if (!(error instanceof pg.DatabaseError)) fault = error as Error;
      throw error;
    }
  };
  // Kysely's other form of `query` is for cursors, which the store does not use.
  return { query: query as unknown as PostgresPoolClient['query'], release: () => client.release(fault) };
}
