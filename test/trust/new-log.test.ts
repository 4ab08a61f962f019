// What passes from one log to the next, each rule at its edge.
import t from 'tap';
import { newOrigin } from '../../src/log/checkpoint.js';
import { publicPem } from '../../src/trust/keys.js';
import {
  checkLateEntry,
  citedCheckpoints,
  keptCheckpoint,
  uncarried,
  verifyRecordedPolicy,
} from '../../src/trust/new-log.js';
import { openEntry } from '../../src/trust/verify-bundle.js';
import { Ledger, newKey, signPolicy } from '../support/ledger.js';

const ledger = new Ledger();
const kept = ledger.checkpoint;
ledger.amend(undefined);
const { trusted, checkpoint } = ledger;
const foreign = { ...checkpoint, origin: newOrigin('example') };
const digestOf = (digit) => `sha256:${digit.repeat(64)}`;

/** A policy that starts a new log. The current one has version 2. */
function starting(previous, version = 3) {
  const log = { ...ledger.policy.log, origin: newOrigin('example') };
  return {
    ...ledger.policy,
    version,
    log: { ...log, previous: { checkpoint, revocations: [], ...previous } },
  };
}

const versionAfter = (current, policy, keys = ledger.rootKeys) =>
  verifyRecordedPolicy(current, signPolicy(policy, keys)).policy.version;

t.test('versions are skipped only where the policy states a loss of the current log', async (t) => {
  t.equal(versionAfter(trusted, starting({})), 3);
  for (const loss of [{ kept }, { kept: null }]) {
    for (const version of [3, 4, 9]) t.equal(versionAfter(trusted, starting(loss, version)), version);
    for (const version of [1, 2])
      t.throws(() => versionAfter(trusted, starting(loss, version)), /but the next is 3/);
    t.throws(() => versionAfter(trusted, starting({ ...loss, checkpoint: foreign }, 4)), /but the next is 3/);
  }
  t.throws(() => versionAfter(trusted, starting({}, 4)), /but the next is 3/);
});

t.test('a record begins late only where the policy states that nothing was kept', async (t) => {
  for (const version of [1, 2, 9])
    t.equal(versionAfter(undefined, starting({ kept: null }, version)), version);
  for (const previous of [{}, { kept }])
    t.throws(() => versionAfter(undefined, starting(previous, 2)), /must have version 1/);
});

t.test('a stated loss spares no signature', async (t) => {
  const stranger = newKey();
  const policy = { ...starting({ kept: null }, 4), roots: { threshold: 1, keys: [publicPem(stranger)] } };
  t.equal(versionAfter(trusted, policy, [...ledger.rootKeys, stranger]), 4);
  t.throws(() => versionAfter(trusted, policy, [stranger]), /0 of the trusted root keys/);
  t.throws(() => versionAfter(trusted, policy), /0 of the root keys that it names/);
  t.throws(() => versionAfter(undefined, policy), /is signed by 0/);
});

t.test('a policy cites the last checkpoint, and what the registry kept of it', async (t) => {
  for (const [policy, cited, held] of [
    [ledger.policy, [], undefined],
    [starting({}), [checkpoint], checkpoint],
    [starting({ kept }), [checkpoint, kept], kept],
    [starting({ kept: null }), [], undefined],
  ]) {
    t.strictSame([citedCheckpoints(policy), keptCheckpoint(policy)], [cited, held]);
  }
});

t.test('a revocation is carried only with its id, server and digest', async (t) => {
  const carried = { id: digestOf('1'), server: 'notes', digest: digestOf('2') };
  const others = [{ id: digestOf('3') }, { server: 'mail' }, { digest: null }].map((change) => ({
    ...carried,
    ...change,
  }));
  t.strictSame(uncarried([carried, ...others], starting({ revocations: [carried] })), others);
  t.strictSame(uncarried([carried], ledger.policy), [carried]);
});

t.test('what may enter of the decisions that were signed under the previous log', async (t) => {
  const [approval, rejection, revocation, lost] = [
    ['approval', '1'],
    ['rejection', '1'],
    ['revocation', '1'],
    ['revocation', '2'],
  ].map(([kind, digit]) => openEntry(ledger.sign(kind, 'notes', digestOf(digit)), ledger.policy, new Date()));
  const next = starting({ revocations: [{ id: revocation.id, server: 'notes', digest: digestOf('1') }] });
  const entering = (signed, wasLogged) => () => checkLateEntry(signed, next, wasLogged);
  t.doesNotThrow(entering(approval, true));
  t.throws(entering(approval, false), /approval was signed under the previous log\. /);
  for (const wasLogged of [true, false]) {
    t.doesNotThrow(entering(lost, wasLogged));
    t.throws(entering(rejection, wasLogged), /rejection was signed under the previous log\. /);
    t.throws(entering(revocation, wasLogged), /and is carried into this one/);
  }
  t.doesNotThrow(() => checkLateEntry(rejection, ledger.policy, false));
});
