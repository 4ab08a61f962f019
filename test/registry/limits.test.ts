import { once } from 'node:events';
import { statSync } from 'node:fs';
import { request } from 'node:http';
import Database from 'better-sqlite3';
import fc from 'fast-check';
import { sql } from 'kysely';
import t from 'tap';
import { MAX_SNAPSHOT_BYTES } from '../../src/snapshot/limits.js';
import { Allowance } from '../../src/registry/allowance.js';
import { createRegistry } from '../../src/registry/create.js';
import { pastJsonBounds } from '../../src/registry/json-bounds.js';
import { DOCUMENT_BOUNDS, FILINGS_PER_MINUTE, MAX_JSON_BYTES } from '../../src/registry/limits.js';
import { sqliteFile } from '../../src/registry/store/location.js';
import { until } from '../support/cli.js';
import { snapshotOf, startRegistry } from '../support/registry.js';

const r = await startRegistry(t);
const FILING = '/v1/servers/a/requests?source=guard';

function post(url, payload, { token = r.token, type = 'application/json' } = {}) {
  return r.app.inject({
    method: 'POST',
    url,
    payload,
    headers: { authorization: `Bearer ${token}`, 'content-type': type },
  });
}

/** Announces a body, and sends none of it. */
function announce(length, token) {
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/octet-stream',
    'content-length': length,
  };
  const outgoing = request(r.url + FILING, { method: 'POST', headers, agent: false }).on('error', () => {});
  outgoing.flushHeaders();
  return outgoing;
}

await t.test('size and nesting', async (t) => {
  const body = (bytes) => '{"name":"a","role":"agent"}'.padEnd(bytes);
  t.equal((await post('/v1/tokens', body(MAX_JSON_BYTES))).statusCode, 200);
  t.match((await post('/v1/tokens', body(MAX_JSON_BYTES + 1))).json(), {
    code: 'too-large',
    message: /65536 bytes/,
  });
  t.equal((await post('/v1/statements', '['.repeat(100_000) + ']'.repeat(100_000))).statusCode, 413);
  const oversized = announce(MAX_SNAPSHOT_BYTES + 1, r.token);
  t.equal((await once(oversized, 'response'))[0].statusCode, 413, 'refused before any of it is read');
  oversized.destroy();
});

await t.test('a snapshot with too many values is told the limit, and what to do', async (t) => {
  await t.rejects(r.file('a', Buffer.from(JSON.stringify(Array(DOCUMENT_BOUNDS.parts).fill(0)))), {
    status: 413,
    message: /snapshot has more than 300,000 keys and values.*fewer tools/,
  });
});

await t.test('one token cannot hold all the memory for uploads', async (t) => {
  const { issued } = await r.clientFor('agent');
  const uploads = [1, 2].map(() => announce(MAX_SNAPSHOT_BYTES, issued.token));
  const [refused] = await Promise.any(uploads.map((upload) => once(upload, 'response')));
  t.match(refused, { statusCode: 429, headers: { 'retry-after': '1' } });
  await t.resolves(r.file('a', 'another token still files'));
  for (const upload of uploads) upload.destroy();
  const junk = Buffer.alloc(MAX_SNAPSHOT_BYTES);
  const send = () => post(FILING, junk, { token: issued.token, type: 'application/octet-stream' });
  await until(async () => (await send()).statusCode === 400, 'the memory to be given back');
  for (let n = 0; n < 3; n++) t.equal((await send()).statusCode, 400);
  t.match((await send()).json(), { code: 'rate-limited', message: /64 MiB of new snapshots/ });
});

await t.test('filings are limited for each token', async (t) => {
  const agent = await r.clientFor('agent');
  const options = { token: agent.issued.token, type: 'application/octet-stream' };
  const answers = await Promise.all(
    Array.from({ length: FILINGS_PER_MINUTE }, () => post(FILING, snapshotOf('same'), options)),
  );
  t.same([...new Set(answers.map(({ statusCode }) => statusCode))], [200]);
  await t.rejects(agent.fileRequest('a', snapshotOf('same'), 'guard'), {
    status: 429,
    retryAfterSeconds: Number,
  });
  await t.resolves(agent.status('a'));
  await t.resolves(r.file('a', 'same'));
});

await t.test('JSON is measured as a parser would read it', async (t) => {
  const depthOf = (value) =>
    value && typeof value === 'object' ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const measured = fc.property(fc.jsonValue({ stringUnit: fc.constantFrom(...'"\\[]{},:é') }), (value) => {
    const past = (depth) => pastJsonBounds(Buffer.from(JSON.stringify(value)), { depth, parts: Infinity });
    return !past(depthOf(value)) && (depthOf(value) === 0 || past(depthOf(value) - 1) !== undefined);
  });
  t.doesNotThrow(() => fc.assert(measured, { seed: 8, numRuns: 1000 }));
  const within = (parts) => !pastJsonBounds(Buffer.from('{"a,b":[1,2]}'), { depth: 2, parts });
  t.same([within(5), within(4)], [true, false]);
});

await t.test('an allowance is shared, and given back', async (t) => {
  const allowance = new Allowance(3, 2);
  const release = allowance.take('a', 2);
  t.same([allowance.take('a', 1), allowance.take('b', 2)], [undefined, undefined]);
  release();
  t.ok(allowance.take('b', 2) && allowance.take('a', 1));
});

await t.test('SQLite is private and durable, and is founded once', async (t) => {
  t.equal(statSync(sqliteFile(r.location.data)).mode & 0o077, 0);
  t.same((await sql`select * from pragma_synchronous`.execute(r.registry.store.db)).rows, [
    { synchronous: 2 },
  ]);
  const [policy] = await r.api.policies();
  await t.rejects(createRegistry(r.location, { logKey: r.keys.log, policy, tokens: [] }), {
    message: /already a registry/,
  });
});

await t.test('a locked database and a full one give a clear error, and service resumes', async (t) => {
  const other = new Database(sqliteFile(r.location.data));
  other.exec('begin immediate');
  await t.rejects(r.revoke('locked'), { status: 503, message: /locked/, retryAfterSeconds: 2 });
  await t.resolves(r.status('locked'), 'reads go on');
  other.close();
  t.equal((await r.revoke('locked')).index, 1);

  const limitPages = (pages) => sql.raw(`pragma max_page_count = ${pages}`).execute(r.registry.store.db);
  await limitPages(1);
  await t.rejects(r.file('full', 'x'.repeat(100_000)), { status: 503, message: /disk is full/ });
  t.same((await r.api.servers({ search: 'full' })).items, []);
  await limitPages(1_000_000);
  await t.resolves(r.file('full', 'x'.repeat(100_000)));
});
