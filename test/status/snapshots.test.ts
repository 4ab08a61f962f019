// How a source waits for the snapshots that its status names.
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { CONFIRM_WAIT_MS } from '../../src/client/status/limits.js';
import { openStanding } from '../../src/client/status/source.js';
import { until } from '../support/cli.js';
import { lyingRegistry } from '../support/lying-registry.js';

async function setUp(t) {
  const { registry, ledger, home } = await lyingRegistry(t);
  const open = () => {
    const source = openStanding({ server: 'github', home });
    t.teardown(() => source.close());
    return source;
  };
  const answer = (digest, route) => {
    for (const name of [digest, encodeURIComponent(digest)])
      registry.routes[`GET /v1/snapshots/${name}`] = route;
  };
  const [one, two] = ['One.', 'Two.'].map((text) => ledger.snapshot(text));
  ledger.approve('github', one);
  return { registry, ledger, open, answer, one, two };
}
const never = () => new Promise(() => {});
const digestsOf = (standing) => standing?.approved.map(({ digest }) => digest);

t.test('a start waits as long as it takes for its only snapshot', async (t) => {
  const { ledger, open, answer, one } = await setUp(t);
  answer(one, () => sleep(CONFIRM_WAIT_MS + 200, ledger.snapshots.get(one)));
  t.same(digestsOf(await open().load()), [one]);
});

t.test(
  'a start that can serve shows nothing partial at first, and then goes on without the rest',
  async (t) => {
    const { registry, ledger, open, answer, one, two } = await setUp(t);
    const first = open();
    await first.load();
    first.close();
    ledger.approve('github', two);
    answer(two, never);
    const source = open();
    const loading = source.load();
    await until(() => registry.requests.some((path) => path.endsWith(two.slice(-8))));
    t.equal(source.current(), undefined);
    t.same(digestsOf(await loading), [one]);
    ledger.revoke('github', one);
    ledger.revoke('github', two);
    registry.push();
    t.ok(await until(() => digestsOf(source.current())?.length === 0), 'a revocation waits for no snapshot');
  },
);

t.test('a snapshot that failed once is fetched again, with no further push', async (t) => {
  const { registry, ledger, open, answer, one, two } = await setUp(t);
  const source = open();
  await source.load();
  await until(() => registry.streams.size === 1);
  let tries = 0;
  answer(two, () => (++tries > 1 ? ledger.snapshots.get(two) : undefined));
  ledger.approve('github', two);
  registry.push();
  await until(() => source.current().approved.length === 2);
  t.same(digestsOf(source.current()).sort(), [one, two].sort());
});

t.test('a source that loads again keeps its one stream', async (t) => {
  const { registry, open } = await setUp(t);
  const source = open();
  registry.routes['GET /v1/servers/github/status'] = () => undefined;
  registry.network = 'buffering';
  await t.rejects(source.load(), { code: 'stale' });
  await t.rejects(source.load(), { code: 'stale' });
  registry.routes = {};
  await source.load();
  t.equal(registry.requests.filter((path) => path.endsWith('/stream')).length, 1);
});
