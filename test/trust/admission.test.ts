import t from 'tap';
import { rootAt } from '../../src/log/prove.js';
import { admit } from '../../src/trust/admission.js';
import { payloadId } from '../../src/trust/envelope.js';
import { openEntry } from '../../src/trust/verify-bundle.js';
import { DAY, Ledger } from '../support/ledger.js';

function setUp(edit = undefined) {
  const ledger = new Ledger({ edit });
  const digest = ledger.snapshot('Searches.');
  const offer =
    (entry, changes = {}) =>
    () => {
      const signed = openEntry(entry, ledger.policy, new Date());
      admit(signed, {
        policy: ledger.policy,
        now: new Date(),
        revocations: ledger
          .decisions('revocation')
          .map(({ entry, decision }) => ({ id: payloadId(entry.envelope), digest: decision.digest })),
        requesters: [],
        rootAt: rootAt(signed.decision.checkpoint.size, ledger.log.hashOf)?.toString('base64'),
        ...changes,
      });
    };
  return {
    ledger,
    digest,
    offer,
    sign: (options = {}, kind = 'approval') => ledger.sign(kind, 'github', digest, options),
  };
}
const later = (days) => ({ now: new Date(Date.now() + days * DAY) });

t.test('the first matching rule says who decides, and for how long', async (t) => {
  const { offer, sign } = setUp((policy) =>
    policy.rules.unshift({
      servers: 'git*',
      approvers: ['first-approver'],
      quorum: 1,
      maxApprovalSeconds: 7 * 86400,
      requesterMayApprove: false,
    }),
  );
  t.doesNotThrow(offer(sign({ lasts: 7 * DAY })));
  t.throws(offer(sign({ lasts: 7 * DAY + 1 })), /lasts longer/);
  t.throws(offer(sign({ lasts: DAY }), later(2)), { code: 'expired' });
  t.throws(offer(sign({ lasts: DAY, requester: 'First-Approver' })), /made the request/);
  t.throws(offer(sign({ lasts: DAY }), { requesters: ['agent', 'first-approver'] }), /made the request/);
  for (const kind of ['approval', 'rejection', 'revocation']) {
    t.doesNotThrow(offer(sign({ lasts: DAY }, kind), { requesters: ['agent'] }));
    t.throws(offer(sign({ lasts: DAY, by: 'second-approver' }, kind)), /not an approver of github/);
  }
});

t.test('a retired or compromised approver adds nothing, however it is dated', async (t) => {
  const { offer, sign } = setUp((policy) => {
    policy.approvers[0].retiredAt = new Date(Date.now() - DAY).toISOString();
    policy.approvers[1].compromised = true;
  });
  t.throws(
    offer(sign({ signedAt: new Date(Date.now() - 2 * DAY).toISOString(), lasts: DAY })),
    /has retired/,
  );
  t.throws(offer(sign({ by: 'second-approver' })), /compromised/);
  t.doesNotThrow(offer(sign({ by: 'third-approver' })));
});

t.test("an approval must cite the log's revocations and history", async (t) => {
  const { ledger, digest, offer, sign } = setUp();
  const before = sign();
  ledger.revoke('github');
  t.throws(offer(before), { code: 'revoked' });
  t.doesNotThrow(offer(sign()));
  t.throws(offer(sign({ revocations: [digest] }), { revocations: [] }), /not in the log/);
  t.throws(offer(sign(), { rootAt: undefined }), { code: 'forked' });
  t.throws(
    offer(sign({ checkpoint: { ...ledger.checkpoint, origin: 'example - 1' } })),
    /a log that the policy does not name/,
  );
});

t.test('a lapsed policy stops approvals, and not revocations', async (t) => {
  const { offer, sign } = setUp((policy) => (policy.expiresAt = new Date(Date.now() + DAY).toISOString()));
  t.throws(offer(sign(), later(2)), /policy expired/);
  t.doesNotThrow(offer(sign({}, 'revocation'), later(2)));
});

t.test('a clock that is ahead holds up no revocation', async (t) => {
  const { offer, sign } = setUp();
  const signedAt = later(1).now.toISOString();
  t.throws(offer(sign({ signedAt }, 'rejection')), /signer's clock/);
  t.doesNotThrow(offer(sign({ signedAt }, 'revocation')));
});

t.test('an expiry and a retirement begin at their instant', async (t) => {
  const { now } = later(1);
  const { offer, sign } = setUp((policy) => (policy.approvers[0].retiredAt = now.toISOString()));
  for (const [entry, message] of [
    [sign(), /has retired/],
    [sign({ by: 'second-approver', expiresAt: now.toISOString() }), /already expired/],
  ]) {
    t.doesNotThrow(offer(entry, { now: new Date(now.getTime() - 1) }));
    t.throws(offer(entry, { now }), message);
  }
});

t.test(
  'a rule speaks only for its servers and its organisation, and may let a requester approve',
  async (t) => {
    const { ledger, digest, offer, sign } = setUp((policy) => (policy.rules[0].servers = 'git*'));
    t.doesNotThrow(offer(sign({ requester: 'first-approver' })));
    t.throws(offer(ledger.sign('approval', 'other', digest)), /not an approver of other/);
    t.throws(offer(sign(), { policy: { ...ledger.policy, organisation: 'other' } }), /another organisation/);
  },
);

t.test(
  "an approval from the previous log enters the new one, unless its server's revocation was carried",
  async (t) => {
    const { ledger, digest, offer, sign } = setUp();
    ledger.revoke('github');
    const [kept, ended] = [sign(), ledger.sign('approval', 'other', digest)];
    ledger.revoke('other');
    ledger.startNewLog();
    t.doesNotThrow(offer(kept));
    t.throws(offer(ended), { code: 'revoked' });
  },
);
