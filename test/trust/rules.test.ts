// The rules that commands and pages ask about, each at its edge.
import t from 'tap';
import { newOrigin, signCheckpoint } from '../../src/log/checkpoint.js';
import { hasRetired, isActive } from '../../src/trust/authority.js';
import { checkpointUnder, isIncluded } from '../../src/trust/inclusion.js';
import { publicPem } from '../../src/trust/keys.js';
import { handoverTallies, isInForce } from '../../src/trust/policy-chain.js';
import { isReached } from '../../src/trust/quorum.js';
import { readStatus } from '../../src/trust/status.js';
import { Ledger, newKey, signPolicy } from '../support/ledger.js';

const justBefore = (time) => new Date(Date.parse(time) - 1);

t.test('an approver is active until retired or compromised', async (t) => {
  const [person] = new Ledger().policy.approvers;
  const retiredAt = '2030-01-31T00:00:00.000Z';
  t.ok(isActive(person, new Date(retiredAt)));
  t.ok(isActive({ ...person, retiredAt }, justBefore(retiredAt)));
  t.notOk(isActive({ ...person, retiredAt }, new Date(retiredAt)));
  t.notOk(isActive({ ...person, compromised: true }, new Date(0)));
  t.notOk(hasRetired({ ...person, compromised: true }, new Date()));
});

t.test('a policy is in force until it expires', async (t) => {
  const { policy } = new Ledger();
  t.ok(isInForce(policy, justBefore(policy.expiresAt)));
  t.notOk(isInForce(policy, new Date(policy.expiresAt)));
});

t.test('a quorum is reached with as many people as it needs', async (t) => {
  t.ok(isReached({ approvers: ['a', 'b'], needed: 2 }));
  t.notOk(isReached({ approvers: ['a'], needed: 2 }));
});

t.test('new root keys need their own threshold and the old one', async (t) => {
  const { policy, rootKeys } = new Ledger();
  const [first, second] = [newKey(), newKey()];
  const next = { ...policy, version: 2, roots: { threshold: 2, keys: [first, second].map(publicPem) } };
  const met = (keys) => handoverTallies(policy.roots, next, signPolicy(next, keys)).map(({ isMet }) => isMet);
  t.same(met([...rootKeys, first, second]), [true, true]);
  t.same(met([...rootKeys, first, first]), [true, false]);
  t.same(met([first, second]), [false, true]);
});

t.test("a checkpoint counts only with the policy's log key and origin", async (t) => {
  const { policy, checkpoint, note, logKey } = new Ledger();
  t.same(checkpointUnder(policy, note), checkpoint);
  t.notOk(checkpointUnder(policy, signCheckpoint(checkpoint, newKey())));
  t.notOk(checkpointUnder(policy, signCheckpoint({ ...checkpoint, origin: newOrigin('example') }, logKey)));
});

t.test('an entry is included only with its own envelope, place and proof', async (t) => {
  const ledger = new Ledger();
  ledger.amend(() => undefined);
  const proved = readStatus(ledger.status('github')).policy;
  t.ok(isIncluded(proved, ledger.checkpoint));
  for (const lie of [{ envelope: ledger.policies[0] }, { index: 0 }, { proof: [] }])
    t.notOk(isIncluded({ ...proved, ...lie }, ledger.checkpoint), Object.keys(lie).join());
});
