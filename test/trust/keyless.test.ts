import { createPublicKey, generateKeyPairSync, X509Certificate } from 'node:crypto';
import { initializeCA, initializeCTLog } from '@sigstore/mock/dist/fulcio/index.js';
import t from 'tap';
import { unloggedBundle } from '../../src/trust/bundle.js';
import { checkPolicy } from '../../src/trust/policy.js';
import { checkAhead, openEntry, openSubmission, verifyBundle } from '../../src/trust/verify-bundle.js';
import { DAY, Ledger, newKey } from '../support/ledger.js';

const IDENTITY = { issuer: 'https://login.example.com', subject: 'first.approver@example.com' };
const base64 = (view) => Buffer.from(view.buffer, view.byteOffset, view.byteLength).toString('base64');
const newPair = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const validFor = { start: '2020-01-01T00:00:00Z' };

async function fulcio({ withCtLog = true } = {}) {
  const ctLog = await initializeCTLog(newPair());
  const authority = await initializeCA(newPair(), withCtLog ? ctLog : undefined);
  const publicKey = { rawBytes: base64(ctLog.publicKey), keyDetails: 'PKIX_ECDSA_P256_SHA_256', validFor };
  return {
    trustedRoot: {
      certificateAuthorities: [
        { certChain: { certificates: [{ rawBytes: base64(authority.rootCertificate) }] }, validFor },
      ],
      ctlogs: [{ logId: { keyId: base64(ctLog.logID) }, publicKey }],
    },
    async sign(ledger, { issuer, subject } = IDENTITY) {
      const key = newKey();
      const certificate = await authority.issueCertificate({
        publicKey: createPublicKey(key).export({ type: 'spki', format: 'der' }),
        subjectAltName: subject,
        extensions: [{ oid: '1.3.6.1.4.1.57264.1.8', value: issuer }],
      });
      const { envelope } = ledger.sign('approval', 'github', ledger.snapshot('Searches.'), { key });
      return { envelope, verifier: new X509Certificate(certificate).toString() };
    },
  };
}

function ledgerTrusting(trustedRoot) {
  const edit = (policy) => {
    policy.keyless = { fulcioUrl: 'https://fulcio.example.com', trustedRoot };
    policy.approvers[0].identities = [IDENTITY];
  };
  return new Ledger({ edit });
}
const tomorrow = () => new Date(Date.now() + DAY);
const verify = (ledger, entry, time = undefined) =>
  verifyBundle(ledger.bundle(ledger.append(entry, time)), ledger.policy, tomorrow());
const submit = (ledger, entry, now = new Date()) => openSubmission(unloggedBundle(entry), ledger.policy, now);

t.test('a certificate counts if it was logged while valid', async (t) => {
  const authority = await fulcio();
  const ledger = ledgerTrusting(authority.trustedRoot);
  const entry = await authority.sign(ledger);
  t.match(submit(ledger, entry), { approver: 'first-approver', entry });
  t.equal(verify(ledger, entry).approver, 'first-approver');
  await checkAhead(entry);
  t.equal(openEntry(entry, ledger.policy, new Date()).approver, 'first-approver');
  t.throws(() => submit(ledger, entry, tomorrow()), { code: 'invalid' });
  t.throws(() => verify(ledger, entry, Math.floor(tomorrow().getTime() / 1000)), { code: 'invalid' });
});

t.test("the issuer, the subject and the authority must be the policy's, exactly", async (t) => {
  const authority = await fulcio();
  const ledger = ledgerTrusting(authority.trustedRoot);
  const entries = [
    await authority.sign(ledger, { ...IDENTITY, subject: 'first-approver@example.com' }),
    await authority.sign(ledger, { ...IDENTITY, subject: `${IDENTITY.subject}.example.org` }),
    await authority.sign(ledger, { ...IDENTITY, issuer: `${IDENTITY.issuer}/` }),
    await (await fulcio()).sign(ledger),
  ];
  for (const entry of entries) {
    t.throws(() => submit(ledger, entry), { code: 'invalid' });
    t.throws(() => verify(ledger, entry), { code: 'invalid' });
  }
});

t.test('a certificate needs a CT timestamp only where the trusted root has a CT log', async (t) => {
  const authority = await fulcio({ withCtLog: false });
  const [strict, lax] = [authority.trustedRoot, { ...authority.trustedRoot, ctlogs: [] }].map(ledgerTrusting);
  const entry = await authority.sign(strict);
  t.throws(() => submit(strict, entry), { code: 'invalid' });
  t.equal(submit(lax, entry).approver, 'first-approver');
  const undated = structuredClone(lax.policy);
  delete undated.keyless.trustedRoot.certificateAuthorities[0].validFor;
  t.throws(() => checkPolicy(undated), /validFor\.start/);
});
