import t from 'tap';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { payloadId } from '../../src/trust/envelope.js';
import { ENDED_APPROVALS_SERVED } from '../../src/trust/limits.js';
import { judge, worthServing } from '../../src/trust/quorum.js';
import { citations } from '../../src/trust/revocation.js';
import { readStatus } from '../../src/trust/status.js';
import { openEntry } from '../../src/trust/verify-bundle.js';
import { APPROVERS, DAY, Ledger } from '../support/ledger.js';

function factsOf(ledger, days = 0) {
  const approvals = ledger.decisions('approval').map(({ entry, decision, integratedTime }) => ({
    approval: decision,
    approver: openEntry(entry, ledger.policy, new Date()).approver,
    loggedAt: new Date(integratedTime * 1000),
  }));
  const revocations = ledger
    .decisions('revocation')
    .map(({ entry, decision }) => ({ id: payloadId(entry.envelope), digest: decision.digest }));
  return {
    policy: ledger.policy,
    server: 'github',
    approvals,
    revocations,
    now: new Date(Date.now() + days * DAY),
  };
}
const ofTwo = () => new Ledger({ edit: (policy) => (policy.rules[0].quorum = 2) });

t.test('a quorum lasts until too few of its approvals do', async (t) => {
  const ledger = ofTwo();
  const digest = ledger.snapshot('Searches.');
  const [, second] = APPROVERS.map((by, at) =>
    ledger.approve('github', digest, { by, lasts: (at + 1) * 10 * DAY }),
  );
  t.equal(judge(factsOf(ledger)).approved[0].expiresAt.toISOString(), second.decision.expiresAt);
  t.equal(judge(factsOf(ledger, 15)).approved.length, 1);
  const lapsed = judge(factsOf(ledger, 25));
  t.same([lapsed.approved, lapsed.ended], [[], [{ digest, code: 'expired' }]]);
  t.match(lapsed.partial, [{ approvers: ['third-approver'], needed: 2 }]);
});

t.test("a retired approver's approval must be both signed and logged in time", async (t) => {
  const ledger = new Ledger();
  const signedAt = new Date(Date.now() - 2 * DAY).toISOString();
  const [early, late] = [ledger.snapshot('Early.'), ledger.snapshot('Late.')];
  ledger.append(ledger.sign('approval', 'github', early, { signedAt }), Date.parse(signedAt) / 1000);
  ledger.approve('github', late, { signedAt });
  ledger.amend((policy) => (policy.approvers[0].retiredAt = new Date(Date.now() - DAY).toISOString()));
  t.same(
    judge(factsOf(ledger)).approved.map(({ digest }) => digest),
    [early],
  );
});

t.test('a whole server stays revoked until a full quorum comes after it', async (t) => {
  const ledger = ofTwo();
  const digest = ledger.snapshot('Searches.');
  ledger.approve('github', digest);
  ledger.revoke('github');
  ledger.approve('github', digest, { by: 'second-approver' });
  t.match(judge(factsOf(ledger)), { revoked: true, ended: [{ digest, code: 'revoked' }] });
  ledger.approve('github', digest);
  t.match(judge(factsOf(ledger)), { revoked: false, approved: [{ digest }] });
});

t.test('a status does not grow with renewals or with ended approvals', async (t) => {
  const ledger = new Ledger();
  const signedAt = new Date().toISOString();
  for (let count = 1; count <= 30; count++) {
    ledger.approve('github', ledger.snapshot(`Release ${count}.`), { lasts: DAY });
    ledger.approve('github', ledger.snapshot('Current.'), { signedAt, lasts: (10 + count) * DAY });
  }
  const facts = factsOf(ledger, 2);
  const served = worthServing(facts.approvals, facts);
  t.equal(served.length, 9);
  t.equal(new Set(served.map(({ approval }) => approval.digest)).size, 9);
  t.same(judge({ ...facts, approvals: served }).approved, judge(facts).approved);
});

/** Approves one digest in turn, a minute apart, and gives the `match` of each quorum that a status would show. */
function orderAfter(ledger, turns) {
  const digest = ledger.snapshot('Searches.');
  for (const [at, [person, match, days = 30]] of turns.entries()) {
    const signedAt = new Date(Date.now() - (turns.length - at) * 60_000).toISOString();
    const terms = { ...DEFAULT_TERMS, match };
    ledger.approve('github', digest, { by: APPROVERS[person], terms, signedAt, lasts: days * DAY });
  }
  const facts = factsOf(ledger);
  const approvals = worthServing(facts.approvals, facts);
  return judge({ ...facts, approvals }).approved.map(({ terms }) => terms.match);
}

t.test('it takes a quorum to make older terms the newest again', async (t) => {
  const tightened = [
    [0, 'subset'],
    [1, 'subset'],
    [0, 'exact'],
    [1, 'exact'],
  ];
  t.same(orderAfter(ofTwo(), [...tightened, [0, 'subset', 60]]), ['exact', 'subset']);
  t.same(orderAfter(ofTwo(), [...tightened, [2, 'subset']]), ['exact', 'subset']);
  t.same(orderAfter(ofTwo(), [...tightened, [0, 'subset'], [2, 'subset']]), ['subset', 'exact']);
});

t.test('the terms that were signed last are the newest, however short their life', async (t) => {
  t.same(
    orderAfter(new Ledger(), [
      [0, 'exact'],
      [0, 'subset'],
      [0, 'exact', 1],
    ]),
    ['exact', 'subset'],
  );
});

t.test(
  "one approver's flood neither crowds a quorum out of a status nor makes it too large to read",
  async (t) => {
    const ledger = ofTwo();
    const digest = ledger.snapshot('Searches.');
    for (const by of APPROVERS.slice(0, 2)) ledger.approve('github', digest, { by });
    ledger.approve('github', ledger.snapshot('Flood.'), {
      signedAt: new Date(Date.now() + 1000).toISOString(),
    });
    const facts = factsOf(ledger);
    t.match(worthServing(facts.approvals, facts), [{ approval: { digest } }, { approval: { digest } }, {}]);

    const [first, second] = ledger.decisions('approval').map((record) => ledger.bundle(record));
    const flood = Array(40).fill({ ...first, padding: 'x'.repeat(2 ** 20) });
    ledger.revoke('github', ledger.snapshot('Harmful.'));
    const status = readStatus(ledger.status('github', { approvals: [first, ...flood, second] }));
    t.same([status.approvals[0], status.approvals.at(-1), status.revocations.length], [first, second, 1]);
  },
);

t.test('approvals and observe mode apply to their own server, and end at their instant', async (t) => {
  const ledger = new Ledger();
  const { expiresAt } = ledger.approve('github', ledger.snapshot('Searches.')).decision;
  ledger.amend((policy) => {
    policy.rules[0].servers = 'git*';
    policy.observe.push({ servers: 'github', until: expiresAt });
  });
  const end = Date.parse(expiresAt);
  const at = (time, server = 'github') => {
    const { approved, observing, changesAt } = judge({ ...factsOf(ledger), server, now: new Date(time) });
    return [approved.length, observing, changesAt];
  };
  t.same(at(end - 1), [1, true, end]);
  for (const verdict of [at(end), at(end - 1, 'gitlab'), at(end - 1, 'unruled')])
    t.same(verdict, [0, false, Infinity]);
  const unapproved = judge({ ...factsOf(ledger), approvals: [] });
  t.equal(unapproved.changesAt, end);
  const unruled = { ...ledger.policy, rules: [] };
  t.same(judge({ ...factsOf(ledger), policy: unruled }).approved, []);
});

t.test("a new approval cites this log's revocations of its digest and of the whole server", async (t) => {
  const revocations = [
    { id: 'whole', digest: null },
    { id: 'this', digest: 'one' },
    { id: 'another', digest: 'two' },
    { id: 'former', digest: 'one', former: true },
  ];
  t.same(citations(revocations, 'one'), ['this', 'whole']);
});

t.test('a verdict lists each digest once, under what last happened to it', async (t) => {
  const ledger = new Ledger();
  const [lapsed, standing, revoked] = ['1', '2', '3'].map((text) => ledger.snapshot(text));
  ledger.revoke('github', revoked);
  t.match(judge(factsOf(ledger)), { revoked: false, ended: [{ digest: revoked }] });
  ledger.revoke('github');
  ledger.revoke('github', lapsed);
  ledger.approve('github', lapsed, { lasts: DAY });
  ledger.approve('github', standing);
  const { approved, partial, ended } = judge(factsOf(ledger, 2));
  t.same([approved.map(({ digest }) => digest), partial], [[standing], []]);
  t.same(ended, [
    { digest: lapsed, code: 'expired' },
    { digest: revoked, code: 'revoked' },
  ]);
});

t.test("a person's approval that lasts longest counts, whenever it was signed", async (t) => {
  const ledger = new Ledger();
  orderAfter(ledger, [
    [0, 'exact', 1],
    [0, 'exact', 30],
    [0, 'exact', 2],
  ]);
  t.equal(judge(factsOf(ledger)).approved[0].expiresAt.toISOString(), ledger.records[2].decision.expiresAt);
});

t.test('live approvals take no place from those that ended, and a repeated one is served once', async (t) => {
  const ledger = new Ledger();
  const ago = (days) => new Date(Date.now() - days * DAY).toISOString();
  const lapsed = ledger.snapshot('Lapsed.');
  ledger.approve('github', lapsed, { signedAt: ago(9), lasts: -DAY });
  const live = ledger.snapshot('Searches.');
  const expiresAt = ago(-1);
  const times = Array.from({ length: ENDED_APPROVALS_SERVED }, (_, at) => ago(at / 10));
  for (const signedAt of times) ledger.approve('github', live, { signedAt, expiresAt });
  const facts = factsOf(ledger);
  const served = worthServing(facts.approvals, facts).map(({ approval }) => approval);
  t.same(
    served.map(({ digest }) => digest),
    [live, lapsed],
  );
  t.equal(served[0].signedAt, times[0]);
});
