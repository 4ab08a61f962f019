import { existsSync, readFileSync } from 'node:fs';
import t from 'tap';
import { fetchPolicy } from '../../src/client/status/fresh.js';
import { scratch, toolvouch } from '../support/cli.js';
import { rootFingerprint } from '../../src/trust/trust-file.js';
import { lyingRegistry } from '../support/lying-registry.js';
import { newKey, signPolicy } from '../support/ledger.js';
import { publicPem } from '../../src/trust/keys.js';
import { organisation, snapshotWith } from '../support/organisation.js';
import { expectRun } from '../support/transcript.js';

const joinWords = (org) => ['join', org.url, '--fingerprint', rootFingerprint(org.home.trust().roots)];

t.test('a new agent is set up in two commands', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  await org.approve('notes', digest);
  const issued = await org.run(['token', 'create', 'build-agent']);
  const printed = /toolvouch (join .*)/.exec(issued.stderr)[1].split(' ');
  const agent = org.machine('agent');
  expectRun(t, await agent.run(printed, { input: issued.stdout }), 0, /as build-agent \(agent\)/);
  expectRun(t, await agent.run(['verify', 'notes', digest]), 0);
});

t.test('a second approver joins, creates a key, and counts once the policy names it', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  const { token } = await org.api.createToken({ name: 'second-approver', role: 'approver' });
  const second = org.machine('second');
  expectRun(t, await second.run([...joinWords(org), '--token', token]), 0, /toolvouch key create/);
  const { stdout } = await second.run(['key', 'create']);
  const approve = ['approve', 'notes', digest, '--reason', 'Reviewed', '--yes'];
  expectRun(t, await second.run(approve), 1, /lists no key/);
  const printed = /toolvouch (policy .*)/.exec(stdout)[1].replace('NAME', 'second-approver').split(' ');
  expectRun(
    t,
    await org.run([...printed, '--yes']),
    0,
    /\+ approver second-approver has key/,
    /Published policy 2/,
  );
  expectRun(t, await second.run(approve), 0, /Approved notes/);
});

t.test('join saves nothing without the right fingerprint and a good token', async (t) => {
  const [org, other] = [await organisation(t), await organisation(t)];
  const machine = org.machine('newcomer');
  const env = { TOOLVOUCH_TOKEN: org.home.token() };
  const [, , , fingerprint] = joinWords(org);
  expectRun(t, await machine.run(['join', org.url], { env }), 2, /--fingerprint/);
  expectRun(
    t,
    await machine.run(['join', org.url, '--fingerprint', fingerprint.slice(0, 40)], { env }),
    2,
    /all 64/,
  );
  const wrong = await machine.run(['join', org.url, '--fingerprint', joinWords(other)[3]], { env });
  expectRun(t, wrong, 1, /do not have that fingerprint/);
  t.notMatch(wrong.stderr, fingerprint, 'the right one is not given away');
  expectRun(t, await machine.run(joinWords(org)), 2, /needs a token/);
  expectRun(t, await machine.run(joinWords(org), { input: other.home.token() }), 3, /token/);
  t.notOk(existsSync(machine.home.folder));

  const before = readFileSync(other.home.trustFile, 'utf8');
  expectRun(t, await other.run(joinWords(org), { env }), 2, /another organisation/);
  t.equal(readFileSync(other.home.trustFile, 'utf8'), before);
});

t.test('a registry cannot use the right fingerprint to pin root keys of its own', async (t) => {
  const { registry, ledger } = await lyingRegistry(t);
  const machine = (await organisation(t)).machine('newcomer');
  const own = newKey();
  const takeover = { ...ledger.policy, version: 2, roots: { threshold: 1, keys: [publicPem(own)] } };
  const words = [
    'join',
    registry.url,
    '--fingerprint',
    rootFingerprint(ledger.policy.roots),
    '--token',
    'any',
  ];
  registry.routes['GET /v1/me'] = () => ({ name: 'agent', role: 'agent' });
  for (const items of [
    [ledger.policies[0], signPolicy(takeover, [own])],
    [signPolicy(ledger.policy, [own])],
  ]) {
    registry.routes['GET /v1/policies'] = () => ({ items, next: null });
    expectRun(t, await machine.run(words), 1, /signed by 0 of the trusted root keys/);
  }
  t.notOk(existsSync(machine.home.folder));
  delete registry.routes['GET /v1/policies'];
  expectRun(t, await machine.run(words), 0);
});

t.test(
  'a root key that was rotated out takes over no newcomer, and no machine that joins again',
  async (t) => {
    const { registry, ledger, home: behind } = await lyingRegistry(t);
    const [[leaked], kept] = [ledger.rootKeys, newKey()];
    const firstRoots = ledger.policy.roots;
    ledger.amend(undefined, { rootKeys: [leaked, kept] });
    ledger.amend(undefined, { rootKeys: [kept] });
    await fetchPolicy({ home: behind });
    const own = newKey();
    const roots = { threshold: 1, keys: [publicPem(own)] };
    const takeover = signPolicy({ ...ledger.policy, version: 9, roots }, [leaked, own]);
    const decoy = signPolicy({ ...ledger.policy, version: 1 }, [own]);
    registry.routes['GET /v1/me'] = () => ({ name: 'agent', role: 'agent' });
    const join = (home, pinned, items) => {
      registry.routes['GET /v1/policies'] = () => ({ items, next: null });
      const words = ['join', registry.url, '--fingerprint', rootFingerprint(pinned), '--token', 'any'];
      return toolvouch(words, { env: { TOOLVOUCH_HOME: home } });
    };
    expectRun(t, await join(scratch(t), ledger.policy.roots, [ledger.policies[1], takeover, decoy]), 1);
    expectRun(t, await join(behind, firstRoots, [ledger.policies[0], takeover]), 1);
    expectRun(t, await join(behind, firstRoots, ledger.policies.slice(0, 2)), 1, /older/);
    expectRun(t, await join(behind, firstRoots, ledger.policies), 0, /version 3/);
  },
);
