import { sql } from 'kysely';
import t from 'tap';
import { Store } from '../../src/registry/store/store.js';
import { registrySuite } from '../registry/suite/index.js';
import { watching } from '../registry/suite/watching.js';
import { toolvouch, until } from '../support/cli.js';
import { startPostgres } from '../support/postgres.js';
import { startRegistry } from '../support/registry.js';

const postgres = await startPostgres(t);

await registrySuite(t, postgres);

await t.test('replicas that start together migrate once', async (t) => {
  const location = await postgres.newLocation();
  const stores = await Promise.all(Array.from({ length: 6 }, () => Store.open(location)));
  await Promise.all(stores.map((store) => store.close()));
  t.same(await postgres.query('select version, entries::int from schema_version, state', location.database), [
    { version: 1, entries: 0 },
  ]);
});

await t.test('without its database a replica signs nothing, and it resumes by itself', async (t) => {
  const r = await startRegistry(t, postgres);
  const revocation = await r.sign('revocation', 'a', null);
  const stream = await watching(t, r, 'a');
  await postgres.stop();
  const outage = { status: 503, message: /cannot be reached/, retryAfterSeconds: 2 };
  await t.rejects(r.api.status('a'), outage);
  await t.rejects(r.api.submit(revocation), outage);
  t.same([(await fetch(`${r.url}/healthz`)).status, (await fetch(`${r.url}/readyz`)).status], [200, 503]);
  await until(() => stream.error, 'the stream to end');
  t.equal(stream.envelopes.length, 1);
  await postgres.start();
  t.equal((await r.api.submit(revocation)).index, 1);
  t.equal((await r.status('a')).revoked, true);
});

await t.test('a write that times out leaves nothing behind for readers or later writes', async (t) => {
  const { database } = await postgres.newLocation();
  const store = await Store.open({ database: `${database}?query_timeout=2000` });
  const stalled = store.write(async (db) => {
    await db.insertInto('servers').values({ server: 'half-written' }).execute();
    await sql`select pg_sleep(7)`.execute(db);
  });
  await t.rejects(stalled, { message: /timeout/ });
  const servers = () => store.db.selectFrom('servers').selectAll().execute();
  t.same(await servers(), []);
  await until(() => store.write(async () => true).catch(() => false), 'the lock to be freed');
  t.same(await servers(), []);
  await store.close();
});

await t.test("an error never quotes the database's URL", async (t) => {
  const { database } = await postgres.newLocation();
  const withPassword = database.replace('@', ':not-for-logs@');
  for (const [url, message] of [
    [withPassword, /no registry in that database/],
    [`${withPassword}_missing`, /refused the user/],
    [withPassword.replace('postgres', 'mysql'), /must begin with postgres/],
    [withPassword.replace('127.0.0.1', '['), /not a valid URL/],
  ]) {
    const { code, stderr } = await toolvouch(['serve', '--port', '0'], { env: { TOOLVOUCH_DATABASE: url } });
    t.not(code, 0);
    t.match(stderr, message);
    t.notMatch(stderr, /not-for-logs/);
  }
});
