// Honest accidents, which must neither stop a guard nor cost it what it remembers.
import { mock } from 'node:test';
import t from 'tap';
import { Home } from '../../src/client/home.js';
import { fetchStatus, recall } from '../../src/client/status/fresh.js';
import { OrganisationMemory } from '../../src/client/status/organisation-memory.js';
import { ServerMemory } from '../../src/client/status/server-memory.js';
import { openStanding } from '../../src/client/status/source.js';
import { itemId } from '../../src/snapshot/item.js';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { CLOCK_SKEW_MS } from '../../src/trust/limits.js';
import { guardedCall, serverDescribed } from '../support/guarded-call.js';
import { HOUR } from '../support/ledger.js';
import { lyingRegistry } from '../support/lying-registry.js';

const memoryOf = (home) =>
  new ServerMemory(new OrganisationMemory(new Home({ TOOLVOUCH_HOME: home })), 'github');

function standingIn(home) {
  const source = openStanding({ server: 'github', home });
  return source.load().finally(() => source.close());
}

t.test('a guard goes on once a clock that it shares with the registry is set right', async (t) => {
  const { ledger, home } = await lyingRegistry(t);
  ledger.approve('github', ledger.snapshot('Searches.'));
  t.teardown(() => mock.timers.reset());
  mock.timers.enable({ apis: ['Date'], now: Date.now() + HOUR });
  await standingIn(home);
  mock.timers.reset();
  t.equal((await standingIn(home)).approved.length, 1);
});

t.test("two processes that hold equal records do not remove each other's", async (t) => {
  const { ledger, home } = await lyingRegistry(t);
  const issuedAt = Date.now();
  const learn = (memory) =>
    Promise.all([
      memory.organisation.learnCheckpoint(
        { ...ledger.checkpoint, note: ledger.note, issuedAt },
        ledger.trusted,
        {},
      ),
      memory.learnStatus({ policyVersion: 1, size: 1, issuedAt, envelope: ledger.status('github') }),
    ]);
  const both = [memoryOf(home), memoryOf(home)];
  await Promise.all(both.map(learn));
  for (const memory of both) memory.read();
  await Promise.all(
    both.flatMap((memory) => [
      memory.organisation.learnCheckpoint(memory.organisation.checkpoints[0], ledger.trusted, {}),
      memory.learnStatus(memory.statuses[0]),
    ]),
  );
  const { checkpoints, positions } = memoryOf(home).read();
  t.same([checkpoints.length, positions.length], [1, 1]);
});

t.test('a replica that lacks a revocation which was just pushed is asked again', async (t) => {
  const { registry, ledger, home } = await lyingRegistry(t);
  ledger.approve('github', ledger.snapshot('Searches.'));
  const lagging = [ledger.status('github')];
  ledger.revoke('github');
  const { revocations } = await fetchStatus({ server: 'github', home: registry.home(t) });
  await memoryOf(home).learnRevocations(revocations, ledger.checkpoint.origin);
  t.equal(recall({ home }).revocations.length, 1);
  registry.status = (server) => lagging.pop() ?? ledger.status(server);
  t.ok((await fetchStatus({ server: 'github', home })).verdict.revoked);
});

t.test('in observe mode a revocation holds, however many approvals ended after it', async (t) => {
  const until = new Date(Date.now() + HOUR).toISOString();
  const { ledger, home } = await lyingRegistry(t, { edit: (it) => it.observe.push({ servers: '*', until }) });
  const { server, bytes } = await serverDescribed('Adds.');
  for (let release = 0; release < 6; release++) {
    const digest = ledger.snapshot(`Release ${release}.`);
    ledger.approve('github', digest);
    if (release > 0) ledger.revoke('github', digest);
  }
  t.equal(await guardedCall(server, { server: 'github', home }), 'allowed');
  ledger.revoke('github', ledger.snapshot(bytes));
  t.equal(await guardedCall(server, { server: 'github', home }), 'revoked');
});

t.test('in observe mode a revoked release is known, though an item that was excluded varies', async (t) => {
  const until = new Date(Date.now() + HOUR).toISOString();
  const [captured, live] = [
    await serverDescribed('Adds, on Monday.'),
    await serverDescribed('Adds, on Tuesday.'),
  ];
  const varying = JSON.parse(captured.bytes)
    .items.filter(({ kind }) => kind === 'tool')
    .map(itemId);
  for (const [exclude, outcome] of [
    [[], 'allowed'],
    [varying, 'revoked'],
  ]) {
    const { ledger, home } = await lyingRegistry(t, {
      edit: (it) => it.observe.push({ servers: '*', until }),
    });
    const digest = ledger.snapshot(captured.bytes);
    ledger.approve('github', digest, { terms: { ...DEFAULT_TERMS, exclude } });
    ledger.revoke('github', digest);
    ledger.approve('github', ledger.snapshot((await serverDescribed('Subtracts.')).bytes));
    t.equal(await guardedCall(live.server, { server: 'github', home }), outcome);
  }
});

t.test(
  'a status dated ahead still outranks one of a shorter log, and a newer policy outlives an older',
  async (t) => {
    const { ledger, home } = await lyingRegistry(t);
    const memory = memoryOf(home);
    const ahead = { policyVersion: 1, size: 2, issuedAt: Date.now() + HOUR, envelope: {} };
    for (const status of [ahead, { ...ahead, size: 1, issuedAt: Date.now() }])
      await memory.learnStatus(status);
    t.same(memory.statuses, [ahead]);
    ledger.amend();
    await memoryOf(home).organisation.learnPolicies(ledger.policies);
    await memory.organisation.learnPolicies(ledger.policies.slice(0, 1));
    t.equal(recall({ home }).policy.policy.version, 2);
  },
);

t.test('a command remembers a revocation, even from a status that it refuses as too old', async (t) => {
  const { registry, ledger, home } = await lyingRegistry(t);
  ledger.revoke('github');
  registry.status = (server) => ledger.status(server, { issuedAt: new Date(Date.now() - 25 * HOUR) });
  await t.rejects(fetchStatus({ server: 'github', home }), { code: 'stale' });
  t.equal(recall({ home }).revocations.length, 1);
});

t.test('a status dated ahead outranks a renewal as far as the clock skew, and no further', async (t) => {
  const { registry } = await lyingRegistry(t);
  t.teardown(() => mock.timers.reset());
  mock.timers.enable({ apis: ['Date'], now: Date.now() });
  const keptAfter = async (lead) => {
    const memory = memoryOf(registry.home(t));
    for (const issuedAt of [Date.now() + lead, Date.now()])
      await memory.learnStatus({ policyVersion: 1, size: 1, issuedAt, envelope: {} });
    return memory.statuses.map(({ issuedAt }) => issuedAt - Date.now());
  };
  t.same(await keptAfter(CLOCK_SKEW_MS), [CLOCK_SKEW_MS]);
  t.same(await keptAfter(CLOCK_SKEW_MS + 1), [0]);
});

t.test("two processes that learnt revocations in another order do not remove each other's", async (t) => {
  const { ledger, home } = await lyingRegistry(t);
  const { origin } = ledger.checkpoint;
  const revocations = ['One.', 'Two.'].map((text) => ({ id: ledger.snapshot(text), digest: null }));
  const both = [memoryOf(home), memoryOf(home)];
  await both[0].learnRevocations(revocations, origin);
  await both[1].learnRevocations(revocations.toReversed(), origin);
  for (const memory of both) memory.read();
  await Promise.all(both.map((memory) => memory.learnRevocations([], origin)));
  t.equal(recall({ home }).revocations.length, 2);
});
