// How a source waits for the snapshots that its status names.
import { mock } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { homeOf } from '../../src/client/home.js';
import { Follower } from '../../src/client/status/follower.js';
import {
  CONFIRM_WAIT_MS,
  ENDED_SNAPSHOTS_KEPT,
  MIN_RETRY_MS,
  REVOKED_SNAPSHOTS_KEPT,
} from '../../src/client/status/limits.js';
import { Snapshots } from '../../src/client/status/snapshots.js';
import { openStanding } from '../../src/client/status/source.js';
import { until } from '../support/cli.js';
import { DAY, HOUR } from '../support/ledger.js';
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
  return { registry, ledger, home, open, answer, one, two };
}
const never = () => new Promise(() => {});
const observe = (policy) =>
  policy.observe.push({ servers: '*', until: new Date(Date.now() + HOUR).toISOString() });
const endedSnapshot = (standing, digest) => standing?.ended.find((it) => it.digest === digest)?.snapshot;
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

t.test('a start with nothing approved goes on without the snapshot of what was revoked', async (t) => {
  const { ledger, open, answer, one } = await setUp(t);
  ledger.revoke('github', one);
  let abandoned = false;
  answer(one, (url, body, response) => (response.on('close', () => (abandoned = true)), never()));
  t.same((await open().load()).ended, [{ digest: one, code: 'revoked', snapshot: undefined }]);
  await sleep(100);
  t.notOk(abandoned, 'it did not wait for the request to time out');
});

t.test('in observe mode, a revoked snapshot that failed once is fetched again', async (t) => {
  const { registry, ledger, open, answer, two } = await setUp(t);
  ledger.amend(observe);
  ledger.revoke('github', two);
  answer(two, (url, body, response) => response.writeHead(503).end('{}'));
  const source = open();
  await source.load();
  await until(() => registry.streams.size === 1);
  await sleep(100);
  t.notOk(endedSnapshot(source.current(), two));
  registry.routes = {};
  t.ok(await until(() => endedSnapshot(source.current(), two)));
});

t.test('a live stream is not polled, even for a revoked snapshot that the registry never had', async (t) => {
  const { registry, ledger, open } = await setUp(t);
  const shortestPause = mock.method(Math, 'random', () => 0);
  t.teardown(() => shortestPause.mock.restore());
  ledger.amend(observe);
  ledger.revoke('github', `sha256:${'0'.repeat(64)}`);
  await open().load();
  const fallsQuiet = async () => {
    const { length } = registry.requests;
    await sleep(3 * MIN_RETRY_MS);
    return registry.requests.length === length;
  };
  t.ok(await until(fallsQuiet));
});

t.test('in observe mode, expired approvals take no place from a revoked snapshot', async (t) => {
  const { ledger, open, two } = await setUp(t);
  ledger.amend(observe);
  const signedAt = new Date(Date.now() - DAY).toISOString();
  for (let release = 0; release < REVOKED_SNAPSHOTS_KEPT; release++)
    ledger.approve('github', ledger.snapshot(`Release ${release}.`), { signedAt, lasts: -HOUR });
  ledger.revoke('github', two);
  const source = open();
  await source.load();
  await until(() => endedSnapshot(source.current(), two));
  t.equal(source.current().ended.filter(({ snapshot }) => snapshot).length, ENDED_SNAPSHOTS_KEPT + 1);
});

t.test('a snapshot is fetched once, and is let go when no status names it', async (t) => {
  const { registry, home, one, two } = await setUp(t);
  const snapshots = new Snapshots(new Follower(homeOf(home), 'github'));
  await Promise.all([snapshots.keep([one, two]), snapshots.keep([one, two])]);
  t.equal(registry.requests.length, 2);
  const kept = snapshots.get(two);
  await snapshots.keep([two]);
  t.equal(snapshots.get(one), undefined);
  t.equal(snapshots.get(two), kept);
});

t.test('a source that is closed while a snapshot is on its way tells no listener', async (t) => {
  const { registry, ledger, open, answer, two } = await setUp(t);
  const source = open();
  await source.load();
  await until(() => registry.streams.size === 1);
  let [heard, abandoned] = [0, false];
  answer(two, (url, body, response) => (response.on('close', () => (abandoned = true)), never()));
  ledger.approve('github', two);
  registry.push();
  await until(() => registry.requests.some((path) => path.endsWith(two.slice(-8))));
  source.onChange(() => heard++);
  source.close();
  await until(() => abandoned);
  t.equal(heard, 0);
});

t.test('a snapshot is delayed by an outage, and not by a refusal', async (t) => {
  const { registry, home, answer, one } = await setUp(t);
  const snapshots = new Snapshots(new Follower(homeOf(home), 'github'));
  const isDelayed = () => snapshots.keep([one]).then(() => snapshots.isDelayed(one));
  for (const [code, delayed] of [
    [429, true],
    [403, false],
    [500, true],
    [404, false],
  ]) {
    answer(one, (url, body, response) => response.writeHead(code).end('{}'));
    t.equal(await isDelayed(), delayed, `HTTP ${code}`);
  }
  registry.setNetwork('down');
  t.ok(await isDelayed());
});
