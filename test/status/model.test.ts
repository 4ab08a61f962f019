// Random histories, judged by a guard and by a model that knows nothing of signatures, citations or caches.
import { mock } from 'node:test';
import fc from 'fast-check';
import t from 'tap';
import { openStanding } from '../../src/client/status/source.js';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { guardedCall, serverDescribed } from '../support/guarded-call.js';
import { APPROVERS, DAY, HOUR, newKey } from '../support/ledger.js';
import { lyingRegistry } from '../support/lying-registry.js';

const SERVER = 'github';
const MATCHES = ['subset', 'exact'];
const person = fc.constantFrom(...APPROVERS);
const version = fc.nat(1);
const step = (does, fields, weight = 1) => ({
  weight,
  arbitrary: fc.record({ does: fc.constant(does), ...fields }, { noNullPrototype: true }),
});
const steps = fc.array(
  fc.oneof(
    step(
      'approve',
      { by: person, version, match: fc.constantFrom('subset', ...MATCHES), days: fc.constantFrom(2, 30, 90) },
      12,
    ),
    step('reject', { version }),
    step('revoke', { version: fc.option(version, { freq: 3 }) }, 2),
    step('replay', { pick: fc.nat() }),
    step('quorum', { quorum: fc.constantFrom(1, 2, 2, 3) }, 2),
    step('longest', { days: fc.constantFrom(10, 90) }),
    step('retire', { who: person }),
    step('compromise', { who: person }),
    step('rotate', {}),
    step('wait', { hours: fc.constantFrom(1, 23, 48, 24 * 20) }, 3),
    step('outage', { hours: fc.constantFrom(23, 25) }),
  ),
  { minLength: 25, maxLength: 25 },
);

class Model {
  votes = [];
  quorum = 1;
  longest = 90;
  retired = new Set();
  compromised = new Set();

  /** `VERSION MATCH` for each quorum that stands. */
  approved() {
    const live = this.votes.filter(
      ({ by, at, days, revoked }) =>
        !revoked && !this.compromised.has(by) && Date.now() < at + Math.min(days, this.longest) * DAY,
    );
    const people = (version, match) =>
      new Set(live.filter((it) => it.version === version && it.match === match).map(({ by }) => by));
    return [0, 1]
      .flatMap((version) =>
        MATCHES.filter((match) => people(version, match).size >= this.quorum).map(
          (match) => `${version} ${match}`,
        ),
      )
      .sort();
  }
}

function perform(action, model, ledger, digests) {
  const approver = (policy) => policy.approvers.find(({ name }) => name === action.who);
  const effects = {
    approve({ by, version, match, days }) {
      ledger.approve(SERVER, digests[version], { by, lasts: days * DAY, terms: { ...DEFAULT_TERMS, match } });
      if (!model.retired.has(by)) model.votes.push({ by, version, match, days, at: Date.now() });
    },
    reject: ({ version }) => ledger.append(ledger.sign('rejection', SERVER, digests[version])),
    revoke({ version }) {
      ledger.revoke(SERVER, version === null ? null : digests[version]);
      for (const vote of model.votes) vote.revoked ||= version === null || vote.version === version;
    },
    replay({ pick }) {
      const approvals = ledger.decisions('approval');
      if (approvals.length > 0) ledger.append(approvals[pick % approvals.length].entry);
    },
    quorum: ({ quorum }) => ledger.amend((policy) => (policy.rules[0].quorum = model.quorum = quorum)),
    longest: ({ days }) =>
      ledger.amend((policy) => (policy.rules[0].maxApprovalSeconds = ((model.longest = days) * DAY) / 1000)),
    retire({ who }) {
      ledger.amend((policy) => (approver(policy).retiredAt ??= new Date().toISOString()));
      model.retired.add(who);
    },
    compromise({ who }) {
      ledger.amend((policy) => (approver(policy).compromised = true));
      model.compromised.add(who);
    },
    rotate: () => ledger.amend(undefined, { rootKeys: [newKey()], logKey: newKey() }),
  };
  mock.timers.setTime(Date.now() + (action.hours ?? 1 / 60) * HOUR);
  effects[action.does]?.(action);
}

t.test("the guard's verdict matches the model at each step", async (t) => {
  mock.timers.enable({ apis: ['Date'], now: Date.UTC(2030, 0) });
  t.teardown(() => mock.timers.reset());
  process.removeAllListeners('warning');
  const outcomes = new Set();
  const versions = [await serverDescribed('One.'), await serverDescribed('Two.')];
  const agrees = fc.asyncProperty(steps, async (actions) => {
    const { registry, ledger, home } = await lyingRegistry(t);
    const digests = versions.map(({ bytes }) => ledger.snapshot(bytes));
    const model = new Model();
    let heardAt = -Infinity;
    for (const action of actions) {
      perform(action, model, ledger, digests);
      registry.network = action.does === 'outage' ? 'down' : 'up';
      if (registry.network === 'up') heardAt = Date.now();
      const source = openStanding({ server: SERVER, home });
      const actual = await source.load().then(
        ({ approved }) =>
          approved
            .map(({ digest, terms }) => `${digests.indexOf(digest)} ${terms.match}`)
            .sort()
            .join(),
        ({ code }) => code,
      );
      source.close();
      const expected = Date.now() - heardAt >= DAY ? 'stale' : model.approved().join();
      if (actual !== expected)
        throw new Error(`After ${JSON.stringify(action)}: "${actual}", not "${expected}".`);
      const verdict = await guardedCall(versions[0].server, { server: SERVER, home });
      if ((verdict === 'allowed') !== expected.startsWith('0'))
        throw new Error(`After ${JSON.stringify(action)}: ${verdict}, with "${expected}".`);
      outcomes.add(verdict);
    }
  });
  await t.resolves(
    fc.assert(agrees, { seed: 4, numRuns: 10, endOnFailure: true, includeErrorInReport: true }),
  );
  t.same(
    [...outcomes].sort(),
    ['allowed', 'changed', 'expired', 'revoked', 'stale', 'unapproved'],
    'the histories are varied',
  );
});
