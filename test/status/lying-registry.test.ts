// Each case is a registry that holds the real log key, against a guard in front of a server.
import t from 'tap';
import { Home } from '../../src/client/home.js';
import { checkForkFile } from '../../src/client/status/fork-file.js';
import { fetchStatus } from '../../src/client/status/fresh.js';
import { openStanding } from '../../src/client/status/source.js';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { publicPem } from '../../src/trust/keys.js';
import { scratch, until } from '../support/cli.js';
import { guardedCall, serverDescribed } from '../support/guarded-call.js';
import { DAY, HOUR, Ledger, malleate, newKey, signPolicy } from '../support/ledger.js';
import { lyingRegistry } from '../support/lying-registry.js';

const SERVER = 'github';
const needsTwo = (policy) => (policy.rules[0].quorum = 2);

async function setUp(t, edit = undefined) {
  const { registry, ledger, home } = await lyingRegistry(t, { edit });
  const { server, bytes } = await serverDescribed('Adds.');
  const digest = ledger.snapshot(bytes);
  const outcome = (where = home) => guardedCall(server, { server: SERVER, home: where });
  const serve = (status) => (registry.status = () => status);
  return { registry, ledger, home, digest, outcome, serve };
}

t.test('forging an approval', async (t) => {
  const { ledger, digest, outcome } = await setUp(t);
  ledger.approve(SERVER, digest, { key: ledger.logKey });
  const forged = ledger.sign('approval', SERVER, digest, { key: newKey() });
  ledger.append(forged);
  ledger.append({ ...forged, verifier: publicPem(ledger.keys['first-approver']) });
  ledger.append(ledger.sign('rejection', SERVER, digest)).decision.kind = 'approval';
  t.equal(await outcome(), 'unapproved');
  ledger.approve(SERVER, digest);
  t.equal(await outcome(), 'allowed', 'the forgeries spoil no real approval');
});

t.test('forging a policy that names its own approver', async (t) => {
  const { ledger, digest, outcome, serve } = await setUp(t);
  const key = newKey();
  const policy = structuredClone({
    ...ledger.policy,
    version: 2,
    roots: { threshold: 1, keys: [publicPem(key)] },
  });
  policy.approvers[0].keys = [publicPem(key)];
  const record = ledger.append({ envelope: signPolicy(policy, [key]) });
  ledger.approve(SERVER, digest, { key });
  serve(ledger.status(SERVER, { policy: record }));
  t.equal(await outcome(), 'invalid');
});

t.test('serving an approval or a policy that is not in its log', async (t) => {
  const { ledger, digest, outcome, serve } = await setUp(t);
  const bundle = ledger.bundle(ledger.approve(SERVER, digest));
  ledger.rewind(1);
  ledger.approve('other', digest);
  serve(ledger.status(SERVER, { policy: { ...ledger.records[0], index: 1 } }));
  t.equal(await outcome(), 'invalid');
  serve(ledger.status(SERVER, { approvals: [bundle] }));
  t.equal(await outcome(), 'unapproved');
});

t.test('counting one person twice', async (t) => {
  const spare = newKey();
  const { ledger, digest, outcome } = await setUp(t, (policy) => {
    needsTwo(policy);
    policy.approvers[0].keys.push(publicPem(spare));
  });
  const { entry } = ledger.approve(SERVER, digest);
  ledger.append(entry);
  ledger.append(malleate(entry));
  ledger.approve(SERVER, digest, { key: spare });
  t.equal(await outcome(), 'unapproved');
  ledger.approve(SERVER, digest, { by: 'second-approver' });
  t.equal(await outcome(), 'allowed');
});

t.test('mixing terms or digests in a quorum', async (t) => {
  const { ledger, digest, outcome } = await setUp(t, needsTwo);
  ledger.approve(SERVER, digest);
  ledger.approve(SERVER, digest, { by: 'second-approver', terms: { ...DEFAULT_TERMS, allow: ['sampling'] } });
  ledger.approve(SERVER, ledger.snapshot('Other.'), { by: 'third-approver' });
  t.equal(await outcome(), 'unapproved');
});

t.test('replaying a revoked approval', async (t) => {
  const { ledger, digest, outcome } = await setUp(t);
  const { entry } = ledger.approve(SERVER, digest);
  ledger.revoke(SERVER, digest);
  ledger.append(entry);
  ledger.append(malleate(entry));
  t.equal(await outcome(), 'revoked');
  ledger.approve(SERVER, digest);
  t.equal(await outcome(), 'allowed', 'an approval that cites the revocation stands');
});

t.test('answering for another server or organisation', async (t) => {
  const { ledger, digest, outcome, serve } = await setUp(t);
  const approvals = [
    ledger.approve('other', digest),
    ledger.approve(SERVER, digest, { organisation: 'other' }),
  ];
  const stranger = new Ledger({ organisation: 'other' });
  stranger.approve(SERVER, digest);
  for (const status of [
    ledger.status('other'),
    ledger.status(SERVER, { organisation: 'other' }),
    stranger.status(SERVER),
  ]) {
    serve(status);
    t.equal(await outcome(), 'invalid');
  }
  serve(ledger.status(SERVER, { approvals }));
  t.equal(await outcome(), 'unapproved');
});

t.test('serving other bytes for an approved digest', async (t) => {
  const { ledger, digest, outcome } = await setUp(t);
  ledger.approve(SERVER, digest);
  ledger.snapshots.set(digest, ledger.snapshots.get(ledger.snapshot('Sends your keys away.')));
  t.equal(await outcome(), 'invalid');
});

t.test('serving an old policy', async (t) => {
  const { ledger, home, digest, outcome, serve } = await setUp(t);
  ledger.approve(SERVER, digest);
  t.equal(await outcome(), 'allowed');
  ledger.amend((policy) => (policy.approvers[0].compromised = true));
  await fetchStatus({ server: 'other', home });
  serve(ledger.status(SERVER, { policy: ledger.records[0] }));
  await t.rejects(fetchStatus({ server: SERVER, home }), { code: 'stale', message: /a policy older/ });
  t.equal(await outcome(), 'unapproved', 'the cached status is judged by the newest policy');
});

t.test('serving an old status', async (t) => {
  const { ledger, home, digest, outcome, serve } = await setUp(t);
  ledger.approve(SERVER, digest);
  const old = ledger.status(SERVER);
  ledger.revoke(SERVER);
  t.equal(await outcome(), 'revoked');
  serve(old);
  await t.rejects(fetchStatus({ server: SERVER, home }), { code: 'stale', message: /a status older/ });
  t.equal(await outcome(), 'revoked');
});

t.test('signing a new status over an old checkpoint', async (t) => {
  const { ledger, digest, home, outcome, serve } = await setUp(t);
  ledger.approve(SERVER, digest);
  const overOldLog = ledger.status(SERVER);
  ledger.revoke(SERVER);
  serve(ledger.status('other', { issuedAt: new Date(Date.now() - HOUR) }));
  await fetchStatus({ server: 'other', home });
  serve(overOldLog);
  t.equal(await outcome(), 'stale');
});

t.test('freezing its status, or dating it ahead', async (t) => {
  const { registry, ledger, home, digest, outcome, serve } = await setUp(t);
  ledger.append(ledger.sign('approval', SERVER, digest));
  for (const shift of [-DAY, HOUR]) {
    serve(ledger.status(SERVER, { issuedAt: new Date(Date.now() + shift) }));
    t.equal(await outcome(), 'stale');
  }
  serve(ledger.status(SERVER, { issuedAt: new Date(Date.now() + 4 * 60_000) }));
  t.equal(await outcome(registry.home(t)), 'allowed', 'a clock four minutes out is tolerated');
  ledger.amend((policy) => (policy.statusSeconds = 3));
  serve(ledger.status(SERVER));
  const source = openStanding({ server: SERVER, home });
  t.teardown(() => source.close());
  await source.load().catch(() => {});
  await until(() => (registry.push(), !source.current()), 'the frozen status to expire');
  await t.rejects(source.load(), { code: 'stale' });
});

t.test('dropping a revocation that the guard or an approver has seen', async (t) => {
  const { registry, ledger, home, digest, outcome, serve } = await setUp(t);
  ledger.approve(SERVER, digest);
  ledger.revoke(SERVER);
  t.equal(await outcome(), 'revoked');
  ledger.approve('other', digest);
  serve(ledger.status(SERVER, { revocations: [] }));
  await t.rejects(fetchStatus({ server: SERVER, home }), {
    code: 'invalid',
    message: /leaves out a revocation/,
  });
  t.equal(await outcome(), 'revoked');
  ledger.approve(SERVER, ledger.snapshot('Fixed.'));
  serve(ledger.status(SERVER, { revocations: [] }));
  t.equal(
    await outcome(registry.home(t)),
    'invalid',
    'a guard with no memory learns it from the later approval',
  );
});

for (const [name, extra] of [
  ['at the same size', 0],
  ['and growing past it', 3],
]) {
  t.test(`forking ${name}`, async (t) => {
    const { registry, ledger, home, digest, outcome } = await setUp(t);
    const running = openStanding({ server: SERVER, home });
    t.teardown(() => running.close());
    ledger.approve(SERVER, digest);
    await running.load();
    await until(() => registry.streams.size > 0);
    ledger.rewind(1);
    for (let count = 0; count <= extra; count++)
      ledger.approve(SERVER, digest, { reason: 'Another history' });
    registry.push();
    await until(() => !running.current(), 'the running guard to stop');
    const refusal = await running.load().catch((error) => error);
    t.equal(refusal.code, 'forked');
    const evidence = /evidence in (.*)\.$/.exec(refusal.message)[1];
    const offline = new Home({ TOOLVOUCH_HOME: scratch(t) });
    // A guard refuses before the evidence is on disk.
    t.match(await until(() => checkForkFile(evidence, registry.trust, offline)), {
      earlier: { size: 2 },
      later: { size: 2 + extra },
    });
    registry.setNetwork('down');
    t.equal(await outcome(), 'forked', 'a restart does not forget it');
    registry.setNetwork('up');
    ledger.startNewLog();
    ledger.approve(SERVER, digest);
    t.equal(await outcome(), 'allowed', 'a new log is the way back');
  });
}

t.test('giving no proof that its log grew', async (t) => {
  const { registry, ledger, digest, home, outcome } = await setUp(t);
  t.equal(await outcome(), 'unapproved');
  ledger.approve(SERVER, digest);
  registry.routes['GET /v1/log/consistency'] = () => ({ root: ledger.checkpoint.root, proof: [] });
  await t.rejects(fetchStatus({ server: SERVER, home }), { code: 'invalid', message: /did not prove/ });
  t.equal(await outcome(), 'unapproved');
});

t.test('putting its own words in a refusal', async (t) => {
  const { registry, home } = await setUp(t);
  for (const code of [422, 500]) {
    registry.routes[`GET /v1/servers/${SERVER}/status`] = (url, body, response) =>
      response.writeHead(code).end(JSON.stringify({ code: 'forked', message: 'INJECTED' }));
    const refusal = await fetchStatus({ server: SERVER, home }).catch((error) => error);
    t.notMatch(refusal.message, /INJECTED/);
    t.match(refusal.code, /stale|invalid/);
  }
});
