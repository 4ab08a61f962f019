import t from 'tap';
import { signCheckpoint } from '../../src/log/checkpoint.js';
import { payloadOf, signEnvelope } from '../../src/trust/envelope.js';
import {
  CLOCK_SKEW_MS,
  EXPIRY_WARNING_MS,
  MAX_STATUS_APPROVALS,
  STATUS_RENEWAL_MS,
} from '../../src/trust/limits.js';
import { checkNoneDropped, checkNotBehind, withSeen } from '../../src/trust/memory.js';
import { readStatus } from '../../src/trust/status.js';
import { verifyBundle } from '../../src/trust/verify-bundle.js';
import { checkFresh, verifyStatus } from '../../src/trust/verify-status.js';
import { expiryWarnings } from '../../src/trust/warnings.js';
import { DAY, Ledger, newKey } from '../support/ledger.js';

function setUp() {
  const ledger = new Ledger();
  const digest = ledger.snapshot('Searches.');
  const verify = (envelope) => verifyStatus(readStatus(envelope), ledger.trusted, 'github');
  return { ledger, digest, verify, told: (lie = {}) => verify(ledger.status('github', lie)) };
}

t.test(
  "a status needs the log key's signature, its log's checkpoint, and only its own revocations",
  async (t) => {
    const { ledger, digest, verify, told } = setUp();
    t.throws(() => verify(signEnvelope(payloadOf(ledger.status('github')), newKey())), /not signed by/);
    for (const checkpoint of [
      signCheckpoint({ ...ledger.checkpoint, origin: 'example - 1' }, ledger.logKey),
      signCheckpoint(ledger.checkpoint, newKey()),
    ]) {
      t.throws(() => told({ checkpoint }), /no checkpoint of the policy's log/);
    }
    for (const record of [
      ledger.approve('github', digest),
      ledger.revoke('other'),
      ledger.revoke('github', null, { organisation: 'other' }),
    ]) {
      t.throws(() => told({ revocations: [record] }), /not this server's/);
    }
  },
);

t.test("a status holds only its server's approvals, proved under its own checkpoint", async (t) => {
  const { ledger, digest, told } = setUp();
  const foresighted = ledger.approve('github', digest, { checkpoint: { ...ledger.checkpoint, size: 2 } });
  const sound = ledger.approve('github', digest);
  const underEarlier = ledger.bundle(sound);
  const others = [ledger.approve('other', digest), ledger.append(ledger.sign('rejection', 'github', digest))];
  const { approvals } = told({ approvals: [foresighted, underEarlier, ...others, sound] });
  t.same(
    approvals.map(({ index }) => index),
    [sound.index],
  );
  const many = Array(MAX_STATUS_APPROVALS + 1).fill({ mediaType: 'any' });
  t.equal(readStatus(ledger.status('github', { approvals: many })).approvals.length, MAX_STATUS_APPROVALS);
});

t.test('a status is fresh from five minutes before its date until it or the policy expires', async (t) => {
  const { ledger, told } = setUp();
  const status = told();
  const at =
    (shift, which = status) =>
    () =>
      checkFresh(which, new Date(which.issuedAt.getTime() + shift), false);
  t.doesNotThrow(at(-CLOCK_SKEW_MS));
  t.throws(at(-CLOCK_SKEW_MS - 1), /dated in the future/);
  t.doesNotThrow(at(DAY - 1));
  t.throws(at(DAY), /status expired/);
  const policyEnd = Date.parse(ledger.policy.expiresAt);
  const last = told({ issuedAt: new Date(policyEnd - 1) });
  t.equal(at(0, last)(), policyEnd);
  t.throws(at(1, last), { code: 'expired' });
  const warnings = (ahead) => expiryWarnings(ledger.policy, 'github', [], new Date(policyEnd - ahead)).length;
  t.same([warnings(EXPIRY_WARNING_MS), warnings(EXPIRY_WARNING_MS + 1)], [1, 0]);
});

t.test("a status may trail another server's only until its renewal, and only within one log", async (t) => {
  const checkpoints = [{ origin: 'example - 1', size: 9, issuedAt: 0 }];
  const revocations = [{ id: 'sha256:seen', origin: 'example - 1' }];
  const seen = { positions: [{ policyVersion: 1, size: 5, issuedAt: 9 }], checkpoints, revocations };
  const check =
    (size, issuedAt, origin = 'example - 1') =>
    () =>
      checkNotBehind({ policyVersion: 1, size, issuedAt }, origin, seen);
  const longest = STATUS_RENEWAL_MS + CLOCK_SKEW_MS;
  t.doesNotThrow(check(5, 0), "another replica's clock may be behind");
  t.doesNotThrow(check(8, longest));
  t.throws(check(8, longest + 1), /a checkpoint older/);
  t.doesNotThrow(check(9, DAY));
  t.doesNotThrow(check(8, DAY, 'example - 2'));
  t.throws(() => checkNoneDropped([], 'example - 1', seen), { code: 'invalid' });
  t.doesNotThrow(() => checkNoneDropped([], 'example - 2', seen));
});

t.test('an approval from the previous log may cite a checkpoint larger than the new log', async (t) => {
  const { ledger, digest, told } = setUp();
  ledger.revoke('github');
  const { entry } = ledger.approve('github', digest);
  ledger.startNewLog();
  ledger.append(entry);
  t.equal(told().approvals.length, 1);
});

t.test('remembered revocations are added to those listed, once each', async (t) => {
  const { policy } = new Ledger();
  const seen = ['listed', 'dropped'].map((id) => ({ id, digest: null, origin: policy.log.origin }));
  t.same(withSeen([{ id: 'listed', digest: null }], seen, policy), [
    { id: 'listed', digest: null },
    { id: 'dropped', digest: null, former: false },
  ]);
});

t.test('a checkpoint that gives the right root another size proves no approval', async (t) => {
  const { ledger, digest, told } = setUp();
  const record = ledger.approve('github', digest);
  ledger.revoke('other');
  // In a log of three, entry 1 has a path of the same shape as in a log of four.
  const note = signCheckpoint({ ...ledger.checkpoint, size: 4 }, ledger.logKey);
  t.same(told({ approvals: [ledger.bundle(record, note)] }).approvals, []);
});

t.test('an approval proved under the same root at another size counts for nothing', async (t) => {
  const { ledger, digest, told } = setUp();
  const record = ledger.approve('github', digest);
  for (const server of ['one', 'two']) ledger.revoke(server);
  // The path from entry 1 has the same shape in trees of three and four.
  const ofSize = (size) =>
    ledger.bundle(record, signCheckpoint({ ...ledger.checkpoint, size }, ledger.logKey));
  t.equal(verifyBundle(ofSize(3), ledger.policy, new Date()).checkpoint.size, 3);
  t.same(
    [4, 3].map((size) => told({ approvals: [ofSize(size)] }).approvals.length),
    [1, 0],
  );
});

t.test('a fault while an approval is read does not pass for a bad approval', async (t) => {
  const { ledger } = setUp();
  const faulty = {
    get mediaType() {
      throw new RangeError('Out of memory.');
    },
  };
  const claimed = { ...readStatus(ledger.status('github')), approvals: [faulty] };
  t.throws(() => verifyStatus(claimed, ledger.trusted, 'github'), { name: 'RangeError' });
});
