// When a follower relies on what it holds, and what it says when it holds nothing.
import { mock } from 'node:test';
import t from 'tap';
import { Follower } from '../../src/client/status/follower.js';
import { fetchStatus } from '../../src/client/status/fresh.js';
import { MAX_UNCONFIRMED_MS } from '../../src/client/status/limits.js';
import { homeOf } from '../../src/client/status/organisation-memory.js';
import { until } from '../support/cli.js';
import { DAY } from '../support/ledger.js';
import { lyingRegistry } from '../support/lying-registry.js';

const STATUS = 'GET /v1/servers/github/status';

async function setUp(t) {
  const { registry, ledger, home } = await lyingRegistry(t);
  ledger.approve('github', ledger.snapshot('Searches.'));
  const follower = new Follower(homeOf(home), 'github');
  t.teardown(() => follower.close());
  return { registry, ledger, home, follower };
}

function stopClock(t, now = Date.now()) {
  t.teardown(() => mock.timers.reset());
  mock.timers.enable({ apis: ['Date'], now });
}

t.test('a polled status is relied on for a second, and no longer', async (t) => {
  const { registry, follower } = await setUp(t);
  stopClock(t);
  registry.network = 'buffering';
  await follower.load();
  mock.timers.tick(MAX_UNCONFIRMED_MS);
  t.notOk(follower.overdue);
  mock.timers.tick(1);
  t.ok(follower.overdue);
});

t.test('a status is never overdue while the stream is live', async (t) => {
  const { registry, ledger, follower } = await setUp(t);
  await follower.load();
  await until(() => registry.streams.size === 1);
  ledger.revoke('other');
  registry.push();
  await until(() => follower.current().status.checkpoint.size === ledger.checkpoint.size);
  stopClock(t, Date.now() + 2 * MAX_UNCONFIRMED_MS);
  t.notOk(follower.overdue);
});

t.test('a first status may come by the stream alone', async (t) => {
  const { registry, ledger, follower } = await setUp(t);
  ledger.revoke('github');
  registry.routes[STATUS] = () => undefined;
  await t.rejects(follower.load(), { code: 'stale' });
  t.ok((await until(() => follower.current())).verdict.revoked);
});

t.test('a bad answer is named before a cached status that has expired', async (t) => {
  const { registry, home, follower } = await setUp(t);
  await fetchStatus({ server: 'github', home });
  stopClock(t, Date.now() + DAY);
  registry.status = () => ({ payload: 'none' });
  await t.rejects(follower.load(), { code: 'invalid' });
});

t.test('a follower that is closed while it loads holds nothing afterwards', async (t) => {
  const { home, follower } = await setUp(t);
  await follower.load();
  await fetchStatus({ server: 'github', home });
  const loading = follower.load();
  follower.close();
  await t.rejects(loading, { code: 'stale' });
  t.equal(follower.current(), undefined);
});

t.test('a fault while a status is judged is never taken for a status', async (t) => {
  const { follower } = await setUp(t);
  await follower.load();
  follower.close();
  mock.method(follower.holdings.memory.organisation, 'checkNoFork', () => {
    throw new RangeError('Out of memory.');
  });
  t.throws(() => follower.holdings.choose(new Date()), { name: 'RangeError' });
});
