// What a home remembers across servers, and what it says when the registry fails.
import { existsSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import t from 'tap';
import { homeOf } from '../../src/client/home.js';
import { formatExport } from '../../src/client/status/exported.js';
import {
  confirmLogged,
  fetchPolicy,
  fetchStatus,
  fetchStatusToRevoke,
  recall,
} from '../../src/client/status/fresh.js';
import {
  MAX_EXPORT_BYTES,
  MAX_FOLLOWED_SERVERS,
  MAX_UNCONFIRMED_MS,
} from '../../src/client/status/limits.js';
import { OrganisationMemory } from '../../src/client/status/organisation-memory.js';
import { ServerMemory } from '../../src/client/status/server-memory.js';
import { openStanding } from '../../src/client/status/source.js';
import { verify } from '../../src/client/status/verify.js';
import { formatTrust } from '../../src/trust/trust-file.js';
import { until } from '../support/cli.js';
import { DAY, Ledger, newKey, signPolicy } from '../support/ledger.js';
import { lyingRegistry } from '../support/lying-registry.js';

async function setUp(t, edit = undefined) {
  const { registry, ledger, home } = await lyingRegistry(t, { edit });
  const open = () => {
    const source = openStanding({ server: 'github', home });
    t.teardown(() => source.close());
    return source;
  };
  const load = () => {
    const source = open();
    return source.load().finally(() => source.close());
  };
  const fetch = (server = 'github') => fetchStatus({ server, home });
  return { registry, ledger, home, open, load, fetch, digest: ledger.snapshot('Searches.') };
}

t.test("a bundle's checkpoint is compared with those seen, and a fork stops every command", async (t) => {
  const { registry, ledger, home, digest, load, fetch } = await setUp(t);
  const confirm = (logged) => confirmLogged({ logged, policy: ledger.trusted, home });
  const head = () => ({ checkpoint: ledger.checkpoint, note: ledger.note });
  const early = head();
  ledger.approve('github', digest);
  const seen = head();
  await fetch();
  await confirm(early);
  t.same(
    recall({ home }).checkpoints.map(({ size }) => size),
    [2],
  );
  ledger.rewind(1);
  ledger.revoke('other');
  await t.rejects(confirm(head()), { code: 'forked' });
  await t.rejects(confirm(seen), { code: 'forked' });
  ledger.rewind(1);
  await t.rejects(fetch('third'), { code: 'forked' });
  registry.status = () => ({ payload: 'none' });
  process.env.TOOLVOUCH_STATUS = join(home, 'foreign.json');
  const foreign = { status: new Ledger().status('github'), policies: [], snapshots: [] };
  writeFileSync(process.env.TOOLVOUCH_STATUS, formatExport(foreign));
  await t.rejects(load(), { code: 'forked' }, 'it is named before any other fault');
  delete process.env.TOOLVOUCH_STATUS;
  registry.status = (server) => ledger.status(server);
  t.match(await fetchStatusToRevoke({ server: 'github', home }), { doubt: { code: 'forked' } });
});

t.test(
  'an exported status is compared with a checkpoint of its size, and its revocations are kept',
  async (t) => {
    const { registry, ledger, home, digest, load, fetch } = await setUp(t);
    const useExport = (name) => {
      const path = (process.env.TOOLVOUCH_STATUS = join(home, name));
      const snapshots = [ledger.snapshots.get(digest).toString()];
      writeFileSync(path, formatExport({ status: ledger.status('github'), policies: [], snapshots }));
    };
    t.teardown(() => delete process.env.TOOLVOUCH_STATUS);
    const approval = ledger.approve('github', digest);
    await fetch('other');
    registry.setNetwork('down');
    useExport('before.json');
    ledger.revoke('github');
    useExport('after.json');
    t.ok((await load()).revoked);
    process.env.TOOLVOUCH_STATUS = join(home, 'before.json');
    t.ok((await load()).revoked, 'an older file revives nothing');
    t.equal(recall({ home }).checkpoints.length, 1, 'a checkpoint that was not proved is not remembered');
    ledger.rewind(approval.index);
    ledger.revoke('other');
    useExport('forked.json');
    await t.rejects(load(), { code: 'forked' });
  },
);

t.test(
  'a cached status is not used below a raised minimum version, or after its log key has gone',
  async (t) => {
    const { registry, ledger, home, digest, load, fetch } = await setUp(t);
    const pin = (minPolicyVersion) =>
      writeFileSync(join(home, 'trust.json'), formatTrust({ ...registry.trust, minPolicyVersion }));
    ledger.approve('github', digest);
    await load();
    registry.setNetwork('down');
    pin(2);
    await t.rejects(load(), { code: 'stale' });
    pin(1);
    t.equal((await load()).approved.length, 1);
    registry.setNetwork('up');
    ledger.amend(undefined, { logKey: newKey() });
    t.equal((await fetchPolicy({ home })).policy.version, 2);
    registry.setNetwork('down');
    await t.rejects(load(), { code: 'stale' });
    await t.rejects(fetch(), /gave no usable answer/);
  },
);

t.test('a token that is refused is named as the cause', async (t) => {
  const { registry, ledger, home, fetch } = await setUp(t);
  for (const [code, message] of [
    [401, /did not accept/],
    [403, /did not accept/],
    [503, /answered HTTP 503/],
  ]) {
    registry.routes['GET /v1/servers/github/status'] = (url, body, response) =>
      response.writeHead(code).end('{}');
    await t.rejects(fetch(), { code: 'stale', message });
    await t.rejects(fetchStatusToRevoke({ server: 'github', home }), { code: 'stale', message });
  }
  const answers = [undefined, ledger.status('github')];
  registry.routes['GET /v1/servers/github/status'] = () => answers.shift();
  await t.rejects(
    fetchStatusToRevoke({ server: 'github', home }),
    { code: 'stale' },
    'no policy is known yet',
  );
  writeFileSync(join(home, 'token'), 'two words');
  await t.rejects(fetch(), { name: 'UsageError' });
});

t.test('verify() tells apart what expired, was revoked, and was never approved', async (t) => {
  const { ledger, home } = await setUp(t, (policy) => (policy.rules[0].quorum = 2));
  const [lapsed, revoked, partial, unknown] = ['1', '2', '3', '4'].map((text) => ledger.snapshot(text));
  const signedAt = new Date(Date.now() - DAY).toISOString();
  for (const by of ['first-approver', 'second-approver'])
    ledger.approve('github', lapsed, { by, signedAt, lasts: -1 });
  ledger.revoke('github', revoked);
  ledger.approve('github', partial);
  const check = (digest) => verify({ server: 'github', digest, home });
  await t.rejects(check(lapsed), { code: 'expired' });
  await t.rejects(check(revoked), { code: 'revoked' });
  await t.rejects(check(unknown), { code: 'unapproved', message: /is not approved/ });
  ledger.revoke('github');
  await t.rejects(check(unknown), { code: 'revoked' });
});

t.test('a source reads the clock itself, as after a sleep, and a closed one gives nothing', async (t) => {
  const { ledger, digest, open } = await setUp(t);
  const { expiresAt } = ledger.approve('github', digest, { lasts: DAY / 2 }).decision;
  const source = open();
  await source.load();
  t.teardown(() => mock.timers.reset());
  mock.timers.enable({ apis: ['Date'], now: Date.parse(expiresAt) });
  t.same(source.current().approved, []);
  mock.timers.setTime(Date.now() + DAY);
  t.equal(source.current(), undefined);
  source.close();
  await t.rejects(source.load(), /is closed/);
});

t.test('a snapshot that no status names leaves the cache after a day', async (t) => {
  const { ledger, home, digest, load } = await setUp(t);
  ledger.approve('github', digest);
  await load();
  const { snapshotFolder } = new ServerMemory(new OrganisationMemory(homeOf(home)), 'github');
  const names = ['young.json', `${digest.slice('sha256:'.length)}.json`, 'old.json'];
  const [young, named, old] = names.map((name) => join(snapshotFolder, name));
  for (const path of [young, old]) writeFileSync(path, '{}');
  for (const path of [named, old]) utimesSync(path, 0, 0);
  ledger.approve('github', ledger.snapshot('Searches faster.'));
  await load();
  await until(() => !existsSync(old));
  t.same([young, named].filter(existsSync), [young, named]);
});

t.test(
  'with no stream, verify() asks again once its status is a second old, and not in an outage',
  async (t) => {
    const { registry, ledger, home, digest } = await setUp(t);
    const check = (server) => verify({ server, digest, home });
    t.teardown(() => mock.timers.reset());
    mock.timers.enable({ apis: ['Date'], now: Date.now() });
    registry.network = 'no-streams';
    for (const server of ['one', 'two']) ledger.approve(server, digest);
    for (const server of ['one', 'two']) await check(server);
    ledger.revoke('one');
    mock.timers.tick(MAX_UNCONFIRMED_MS + 1);
    await t.rejects(check('one'), { code: 'revoked' });
    registry.network = 'down';
    await check('two');
    const { length } = registry.requests;
    for (let count = 0; count < 200; count++) await check('two');
    t.ok(registry.requests.length < length + 100);
  },
);

t.test('verify() follows a bounded number of servers, and keeps those within the bound', async (t) => {
  const { registry, ledger, home, digest } = await setUp(t);
  const follow = (server) => verify({ server, digest: 'none', home }).catch(() => undefined);
  ledger.approve('github', digest);
  await verify({ server: 'github', digest, home });
  await until(() => registry.streams.size === 1);
  for (let count = 1; count < MAX_FOLLOWED_SERVERS; count++) await follow(`server-${count}`);
  registry.network = 'down';
  const { length } = registry.requests;
  await verify({ server: 'github', digest, home });
  t.equal(registry.requests.length, length);
  await follow('one-more');
  await until(() => registry.streams.size === 0, 'the oldest to be closed');
});

t.test(
  'a guard asks for the policies in between only when it cannot do without, and once for a bad status',
  async (t) => {
    const { registry, ledger, fetch } = await setUp(t);
    await fetch();
    ledger.amend();
    ledger.amend();
    await fetch();
    const own = newKey();
    const policy = ledger.append({ envelope: signPolicy({ ...ledger.policy, version: 4 }, [own]) });
    registry.status = (server) => ledger.status(server, { policy });
    await t.rejects(fetch(), { code: 'invalid' });
    t.same(
      registry.requests.map((path) => path.split('/').at(-1)),
      ['status', 'status', 'consistency', 'status'],
    );
  },
);

t.test('the largest export is written, and one byte more is not', async (t) => {
  const holding = (length) => formatExport({ status: {}, policies: [], snapshots: ['x'.repeat(length)] });
  const room = MAX_EXPORT_BYTES - holding(0).length;
  t.equal(holding(room).length, MAX_EXPORT_BYTES);
  t.throws(() => holding(room + 1), /larger than/);
});

t.test("a fault on this machine does not pass for a doubt about the registry's status", async (t) => {
  const { home } = await setUp(t);
  const faulty = mock.method(ServerMemory.prototype, 'learnStatus', () => {
    throw new RangeError('Out of memory.');
  });
  t.teardown(() => faulty.mock.restore());
  await t.rejects(fetchStatusToRevoke({ server: 'github', home }), { name: 'RangeError' });
});
