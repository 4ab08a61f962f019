// A guard's requests and reports, when its token is replaced or its home is shared.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Home } from '../../src/client/home.js';
import { openServices } from '../../src/client/services.js';
import { hashOfToken } from '../../src/registry/tokens/secret.js';
import { until } from '../support/cli.js';
import { snapshotOf, startRegistry } from '../support/registry.js';

async function setUp(t) {
  const r = await startRegistry(t);
  const issue = (name) => r.api.createToken({ name, role: 'agent' });
  const first = await issue('first');
  const home = r.home(first.token);
  const { usage, store } = r.registry;
  const open = (token?) => openServices('notes', new Home({ ...home.env, TOOLVOUCH_TOKEN: token }));
  return {
    r,
    issue,
    first,
    home,
    open,
    replaceWith: ({ token }) => writeFileSync(home.tokenFile, token),
    /** One guard's whole life. */
    run: ({ token }, item) => using(open(token), item).close(),
    async duringOutage(work) {
      usage.receive = () => Promise.reject(new Error('The database is down.'));
      await work();
      delete usage.receive;
    },
    /** Each use that arrived, as `AGENT ITEM`. */
    arrived: async () =>
      (await store.db.selectFrom('reports').select('report').execute())
        .map((row) => JSON.parse(row.report))
        .flatMap(({ agent, counts }) => counts.map(({ item }) => `${agent} ${item}`))
        .sort(),
  };
}

function using({ uses }, item) {
  uses.record({ item, digest: undefined, outcome: 'allowed', observed: false });
  return uses;
}

await t.test('a running guard files and reports with the token that replaced its own', async (t) => {
  const { r, issue, first, open, replaceWith, arrived } = await setUp(t);
  const services = open();
  await r.api.revokeToken(first.id);
  replaceWith(await issue('second'));
  await t.resolves(services.requests.file(snapshotOf('Searches.')));
  await using(services, 'later').close();
  t.same(await arrived(), ['second later']);
});

await t.test('what a guard counted before its token was replaced stays with the earlier agent', async (t) => {
  const { issue, open, replaceWith, arrived } = await setUp(t);
  const [second, services] = [await issue('second'), open()];
  using(services, 'earlier');
  replaceWith(second);
  await until(async () => (await arrived()).length === 1);
  await using(services, 'later').close();
  t.same(await arrived(), ['first earlier', 'second later']);
});

await t.test('a guard whose token file is gone still reports', async (t) => {
  const { home, open, arrived } = await setUp(t);
  const services = open();
  rmSync(home.tokenFile);
  await using(services, 'own').close();
  t.same(await arrived(), ['first own']);
});

await t.test("guards that share a home do not send each other's reports", async (t) => {
  const { issue, first, run, duringOutage, arrived } = await setUp(t);
  await duringOutage(() => run(first, 'waited'));
  await run(await issue('second'), 'own');
  t.same(await arrived(), ['second own']);
  await run(first, 'own');
  t.same(await arrived(), ['first own', 'first waited', 'second own']);
});

await t.test("an agent's next token sends what its last one left, and neither is written down", async (t) => {
  const { r, issue, first, home, run, duringOutage, arrived } = await setUp(t);
  await duringOutage(() => run(first, 'waited'));
  const written = readdirSync(home.spoolFolder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .map((path) => path + readFileSync(path, 'utf8'))
    .join();
  t.match(written, 'waited');
  for (const secret of [first.token, hashOfToken(first.token).slice(0, 16)]) t.notMatch(written, secret);
  await r.api.revokeToken(first.id);
  await run(await issue('first'), 'own');
  t.same(await arrived(), ['first own', 'first waited']);
});

await t.test('reports of a token that the registry never named go out under no other', async (t) => {
  const { first, run, arrived } = await setUp(t);
  await run({ token: 'unknown' }, 'stray');
  await run(first, 'own');
  t.same(await arrived(), ['first own']);
});

await t.test('a guard with no token only follows statuses, and a bad name is refused at once', async (t) => {
  const { home, open } = await setUp(t);
  rmSync(home.tokenFile);
  t.same(Object.keys(open()), ['standing']);
  t.throws(() => openServices('../notes', home), { name: 'UsageError' });
});
