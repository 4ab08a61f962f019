// When a follower relies on what it holds, and what it says when it holds nothing.
import { mock } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { homeOf } from '../../src/client/home.js';
import { Follower } from '../../src/client/status/follower.js';
import { fetchStatus } from '../../src/client/status/fresh.js';
import { CONFIRM_WAIT_MS, MAX_UNCONFIRMED_MS } from '../../src/client/status/limits.js';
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
  registry.setNetwork('down');
  await follower.load();
  t.notOk(follower.overdue, 'but for an outage');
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

t.test('with nothing cached, a start waits for a slow registry', async (t) => {
  const { registry, ledger, follower } = await setUp(t);
  registry.routes[STATUS] = () => sleep(CONFIRM_WAIT_MS + 200, ledger.status('github'));
  t.equal((await follower.load()).verdict.approved.length, 1);
});

t.test('in an outage, the cache is not used before the exported files are read', async (t) => {
  const { registry, home, follower } = await setUp(t);
  await fetchStatus({ server: 'github', home });
  registry.setNetwork('down');
  let finishReading;
  mock.method(follower.holdings, 'readExports', () => new Promise((resolve) => (finishReading = resolve)));
  const choices = mock.method(follower.holdings, 'choose').mock;
  const loading = follower.load();
  await until(() => choices.callCount() > 0, 'the fetch to fail');
  t.equal(follower.current(), undefined);
  finishReading();
  t.equal((await loading).verdict.approved.length, 1);
});

t.test('pushed statuses are checked one at a time, and only the latest waits', async (t) => {
  const { registry, ledger, follower } = await setUp(t);
  await follower.load();
  await until(() => registry.streams.size === 1);
  const { link } = follower;
  const prove = link.consistency.bind(link);
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const proofs = mock.method(link, 'consistency', (from, to) => released.then(() => prove(from, to))).mock;
  for (let count = 0; count < 3; count++) {
    ledger.revoke('other', ledger.snapshot(`Release ${count}.`));
    registry.push();
    await until(() => proofs.callCount() > 0);
    await sleep(50);
  }
  t.equal(proofs.callCount(), 1);
  release();
  await until(() => follower.current().status.checkpoint.size === ledger.checkpoint.size);
});
