import { execFile } from 'node:child_process';
import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { fetchStatus, recall } from '../../src/client/status/fresh.js';
import { openStanding } from '../../src/client/status/source.js';
import { cleanEnvironment, ROOT, scratch, until } from '../support/cli.js';
import { DAY, newKey } from '../support/ledger.js';
import { lyingRegistry } from '../support/lying-registry.js';

async function setUp(t, edit = undefined) {
  const { registry, ledger, home } = await lyingRegistry(t, { edit });
  const digest = ledger.snapshot('Searches.');
  const open = (server = 'github') => {
    const source = openStanding({ server, home });
    t.teardown(() => source.close());
    return source;
  };
  const approvedOnStart = async () => {
    const source = open();
    return (await source.load().finally(() => source.close())).approved.map((it) => it.digest);
  };
  return { registry, ledger, home, digest, open, approvedOnStart };
}
const filesIn = (home) =>
  readdirSync(join(home, 'cache'), { recursive: true })
    .map((name) => join(home, 'cache', name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
/** Resolves through `onChange` alone. */
const changed = (source, test) =>
  new Promise((resolve) =>
    source.onChange(() => source.current() && test(source.current()) && resolve(source.current())),
  );

t.test('an approval, a renewal and a revocation reach an open source', async (t) => {
  const { registry, ledger, digest, open } = await setUp(t);
  const source = open();
  t.equal(source.current(), undefined);
  t.same(await source.load(), { approved: [], ended: [], revoked: false, observing: false });
  await until(() => registry.streams.size === 1);
  ledger.approve('github', digest);
  registry.push();
  const standing = await changed(source, ({ approved }) => approved.length === 1);
  t.match(standing.approved[0], {
    digest,
    approvers: ['first-approver'],
    snapshot: { items: [{ name: 'search' }] },
  });

  const proofs = () => registry.requests.filter((path) => path.endsWith('/consistency')).length;
  const before = proofs();
  ledger.approve('other', digest);
  registry.push();
  await until(() => proofs() > before);
  t.equal(await source.load(), standing, 'a status that says the same leaves the standing as it is');

  registry.routes['GET /v1/log/consistency'] = () => new Promise(() => {});
  ledger.revoke('github');
  registry.push();
  t.match(
    await changed(source, ({ approved }) => approved.length === 0),
    { revoked: true, ended: [{ digest, code: 'revoked', snapshot: Object }] },
    'a revocation waits for no proof',
  );
});

t.test('an expiry and the end of observe mode take effect with no push', async (t) => {
  const { ledger, digest, open } = await setUp(t);
  ledger.amend((policy) =>
    policy.observe.push({ servers: 'git*', until: new Date(Date.now() + 2000).toISOString() }),
  );
  ledger.approve('github', digest, { lasts: 1500 });
  const source = open();
  t.match(
    await Promise.all([changed(source, (it) => !it.observing && it.approved.length === 0), source.load()]),
    [{ ended: [{ digest, code: 'expired' }] }],
  );
});

for (const network of ['no-streams', 'buffering', 'down']) {
  t.test(`a revocation arrives after the network was ${network}`, async (t) => {
    const { registry, ledger, digest, open } = await setUp(t);
    ledger.approve('github', digest);
    const source = open();
    await source.load();
    registry.setNetwork(network);
    ledger.revoke('github', digest);
    if (network === 'down') {
      t.equal((await source.load()).approved.length, 1, 'the outage stops nothing');
      registry.setNetwork('up');
    }
    t.ok(await changed(source, ({ approved }) => approved.length === 0));
    if (network === 'down') t.ok(await until(() => registry.streams.size === 1), 'the stream is open again');
  });
}

t.test('a start uses the cache in an outage, and never when the registry answers', async (t) => {
  const { registry, ledger, digest, open, approvedOnStart } = await setUp(t);
  ledger.approve('github', digest);
  registry.setNetwork('down');
  await t.rejects(approvedOnStart(), { code: 'stale', message: /gave no usable answer/ });
  for (const network of ['up', 'down', 'hanging']) {
    registry.setNetwork(network);
    t.same(await approvedOnStart(), [digest], network);
  }
  registry.setNetwork('up');
  ledger.revoke('github');
  const source = open();
  const shown = [];
  source.onChange(() => shown.push(...(source.current()?.approved ?? [])));
  const loading = source.load();
  t.equal(source.current(), undefined);
  t.same([(await loading).approved, shown], [[], []]);
});

t.test('a damaged or unwritable cache stops nothing', async (t) => {
  const { registry, ledger, home, digest, open, approvedOnStart } = await setUp(t);
  ledger.approve('github', digest);
  await approvedOnStart();
  for (const path of filesIn(home)) writeFileSync(path, '{"');
  t.same(await approvedOnStart(), [digest]);
  registry.setNetwork('down');
  t.same(await approvedOnStart(), [digest], 'the cache was mended');
  registry.setNetwork('up');

  // A file in the folder's place stops even root from writing.
  rmSync(join(home, 'cache'), { recursive: true });
  writeFileSync(join(home, 'cache'), '');
  const source = open();
  t.equal((await source.load()).approved.length, 1);
  ledger.revoke('github');
  registry.push();
  t.ok(await changed(source, ({ revoked }) => revoked));
});

t.test('root keys and the log key rotate under a source that is several versions behind', async (t) => {
  const { ledger, digest, approvedOnStart } = await setUp(t);
  ledger.approve('github', digest);
  await approvedOnStart();
  for (let turn = 0; turn < 3; turn++) ledger.amend(undefined, { rootKeys: [newKey()], logKey: newKey() });
  const next = ledger.snapshot('Searches faster.');
  ledger.approve('github', next);
  t.same(await approvedOnStart(), [next, digest]);
});

t.test('a new log keeps old revocations in force, carried or only remembered', async (t) => {
  const { registry, ledger, home, digest, approvedOnStart } = await setUp(t);
  const [lost, kept] = [ledger.snapshot('Lost.'), ledger.snapshot('Kept.')];
  const entries = [digest, lost, kept].map((it) => ledger.approve('github', it).entry);
  const carried = ledger.revoke('github', digest);
  ledger.revoke('github', lost);
  await approvedOnStart();
  t.same(
    recall({ home })
      .revocations.map((it) => it.digest)
      .sort(),
    [digest, lost].sort(),
  );
  ledger.startNewLog([carried]);
  for (const entry of entries) ledger.append(entry);
  t.same(await approvedOnStart(), [kept]);
  const { verdict } = await fetchStatus({ server: 'github', home: registry.home(t) });
  t.same(verdict.approved.map((it) => it.digest).sort(), [kept, lost].sort());
  ledger.approve('github', lost);
  t.same(await approvedOnStart(), [lost, kept], 'an approval in the new log came after them');
});

t.test('many guards share one cache while the log grows and statuses trail it', async (t) => {
  const { registry, ledger, home, digest } = await setUp(t);
  const servers = ['one', 'two', 'three'];
  const cached = new Map();
  const approve = (server) => (ledger.approve(server, digest), cached.set(server, ledger.status(server)));
  servers.forEach(approve);
  registry.status = (server) => {
    if (registry.requests.length % 7 === 0) approve(servers[ledger.records.length % 3]);
    return cached.get(server);
  };
  const script = `
    import { openStanding } from ${JSON.stringify(join(ROOT, 'src/client/status/source.ts'))};
    await Promise.all(${JSON.stringify([...servers, ...servers])}.map(async (server) => {
      for (let round = 0; round < 5; round++) {
        const source = openStanding({ server });
        if ((await source.load()).approved.length !== 1) throw new Error('Not approved.');
        // The last stays open, and must not keep the process alive.
        if (round < 4) source.close();
      }
    }));`;
  const run = () =>
    promisify(execFile)(process.execPath, ['--import=tsx', '--input-type=module', '-e', script], {
      cwd: ROOT,
      env: { ...cleanEnvironment(), TOOLVOUCH_HOME: home },
    });
  await t.resolves(Promise.all([run(), run()]));
  registry.status = (server) => ledger.status(server);
  for (const server of servers) await fetchStatus({ server, home });
  t.equal(
    filesIn(home).filter((path) => path.endsWith('.json')).length,
    8,
    'a policy, a checkpoint, and a status and snapshot each',
  );
});

t.test('an approval in its last 14 days gives one warning', async (t) => {
  const { ledger, digest, open } = await setUp(t);
  const warnings = [];
  process.on('warning', ({ message }) => warnings.push(message));
  ledger.approve('soon', digest, { lasts: 13 * DAY });
  ledger.approve('later', digest, { lasts: 15 * DAY });
  for (const server of ['soon', 'soon', 'later']) await open(server).load();
  t.match(warnings, [/approval of soon .* expires at/]);
  t.equal(warnings.length, 1);
});

t.test('a source in a home that is not set up refuses, and says how to join', async (t) => {
  const source = openStanding({ server: 'github', home: scratch(t) });
  await t.rejects(source.load(), { name: 'Refusal', code: 'stale', message: /toolvouch join/ });
});
