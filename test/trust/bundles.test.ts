import { createPublicKey, generateKeyPairSync, sign as signBytes } from 'node:crypto';
import t from 'tap';
import { signCheckpoint } from '../../src/log/checkpoint.js';
import { loggedBundle, unloggedBundle } from '../../src/trust/bundle.js';
import { payloadOf, signEnvelope } from '../../src/trust/envelope.js';
import { keyHint, publicPem } from '../../src/trust/keys.js';
import { CLOCK_SKEW_MS } from '../../src/trust/limits.js';
import { openUsageCommitment, signUsageCommitment } from '../../src/trust/usage.js';
import { checkAhead, openEntry, openSubmission, verifyBundle } from '../../src/trust/verify-bundle.js';
import { HOUR, Ledger, malleate, newKey } from '../support/ledger.js';

const ledger = new Ledger();
const digest = ledger.snapshot('Searches.');
const record = ledger.approve('github', digest, { by: 'second-approver', ticket: 'SEC-1' });
ledger.approve('other', digest);
const verify = (bundle) => verifyBundle(bundle, ledger.policy, new Date());
const submit = (bundle) => openSubmission(bundle, ledger.policy, new Date());
const logged = (entry, time = undefined) => ledger.bundle(ledger.append(entry, time));
const INVALID = { code: 'invalid' };

t.test('a logged bundle gives its decision, signer and place', async (t) => {
  t.match(verify(ledger.bundle(record)), {
    approver: 'second-approver',
    index: 1,
    decision: { kind: 'approval', server: 'github', digest, ticket: 'SEC-1' },
    checkpoint: ledger.checkpoint,
    entry: record.entry,
  });
  t.equal(openEntry(record.entry, ledger.policy, new Date()).approver, 'second-approver');
});

t.test('a damaged bundle is refused', async (t) => {
  const entryOf = (bundle) => bundle.verificationMaterial.tlogEntries[0];
  const resign =
    (change, key = ledger.logKey) =>
    (bundle) => {
      entryOf(bundle).inclusionProof.checkpoint.envelope = signCheckpoint(
        { ...ledger.checkpoint, ...change },
        key,
      );
    };
  const damages = {
    'an older media type': (bundle) =>
      (bundle.mediaType = 'application/vnd.dev.sigstore.bundle+json;version=0.1'),
    'another payload type': (bundle) => (bundle.dsseEnvelope.payloadType = 'text/plain'),
    'another payload': (bundle) => (bundle.dsseEnvelope.payload = ledger.records[2].entry.envelope.payload),
    'two signatures': (bundle) => bundle.dsseEnvelope.signatures.push(bundle.dsseEnvelope.signatures[0]),
    "another approver's hint": (bundle) =>
      (bundle.verificationMaterial.publicKey.hint = keyHint(ledger.keys['first-approver'])),
    'a hint that every object has': (bundle) => (bundle.verificationMaterial.publicKey.hint = '__proto__'),
    'no log entry': (bundle) => (bundle.verificationMaterial.tlogEntries = []),
    'two log entries': (bundle) => bundle.verificationMaterial.tlogEntries.push(entryOf(bundle)),
    'a key and a certificate': (bundle) => (bundle.verificationMaterial.certificate = { rawBytes: 'AAAA' }),
    "an index that is not the proof's": (bundle) => {
      const { inclusionProof } = entryOf(bundle);
      Object.assign(
        entryOf(bundle),
        entryOf(loggedBundle({ ...record, index: 7, proof: [] }, ledger.note, ledger.logKey)),
        { inclusionProof },
      );
    },
    'no proof': (bundle) => delete entryOf(bundle).inclusionProof,
    'no timestamp': (bundle) => delete entryOf(bundle).inclusionPromise,
    'another time': (bundle) => (entryOf(bundle).integratedTime = String(record.integratedTime - 1)),
    'a short proof': (bundle) => entryOf(bundle).inclusionProof.hashes.pop(),
    "a size that is not the checkpoint's": (bundle) => (entryOf(bundle).inclusionProof.treeSize = '99'),
    "a root that is not the checkpoint's": (bundle) =>
      (entryOf(bundle).inclusionProof.rootHash = keyHint(newKey())),
    'another origin': resign({ origin: 'example - 1' }),
    'another log key': resign({}, newKey()),
  };
  for (const [name, damage] of Object.entries(damages)) {
    const bundle = structuredClone(ledger.bundle(record));
    damage(bundle);
    t.throws(() => verify(bundle), INVALID, name);
  }
});

t.test('a sound signature over the wrong thing is refused', async (t) => {
  const sign = (options) => ledger.sign('approval', 'github', digest, options);
  const edited = (from, to) => {
    const payload = Buffer.from(payloadOf(record.entry.envelope).toString().replace(from, to));
    return { ...record.entry, envelope: signEnvelope(payload, ledger.keys['second-approver']) };
  };
  t.ok(verify(logged(edited('Reviewed', 'Read'))));
  const entries = {
    'by a stranger': sign({ key: newKey() }),
    'by the log key': sign({ key: ledger.logKey }),
    'by a root key': sign({ key: ledger.rootKeys[0] }),
    'for another organisation': sign({ organisation: 'other' }),
    'dated after it was logged': sign({ signedAt: new Date(Date.now() + HOUR).toISOString() }),
    'with another subject': edited(/"sha256":"..../, '"sha256":"0000'),
    'with another predicate type': edited('approval:v1', 'rejection:v1'),
    'with a repeated key': edited('"reason"', '"reason":"Other","reason"'),
    'with an unknown term': edited('"match"', '"future":1,"match"'),
  };
  for (const [name, entry] of Object.entries(entries)) {
    t.throws(() => verify(logged(entry)), INVALID, name);
    t.throws(() => submit(unloggedBundle(entry)), INVALID, name);
  }
  t.throws(() => verify(logged(sign(), Math.floor((Date.now() + HOUR) / 1000))), /future/);
});

t.test('only an approval has the snapshot as its subject', async (t) => {
  const subjectOf = (kind) =>
    JSON.parse(payloadOf(ledger.sign(kind, 'github', digest).envelope)).subject[0].digest.sha256;
  t.same(
    ['approval', 'rejection', 'revocation'].map((kind) => digest.endsWith(subjectOf(kind))),
    [true, false, false],
  );
});

t.test('other encodings of one signature are one submission', async (t) => {
  const plain = submit(unloggedBundle(record.entry));
  t.equal(submit(unloggedBundle(malleate(record.entry))).dedupeKey, plain.dedupeKey);
  const padded = structuredClone(unloggedBundle(record.entry));
  padded.dsseEnvelope.signatures[0] = { keyid: 'any', sig: `${padded.dsseEnvelope.signatures[0].sig}==` };
  padded.verificationMaterial.tlogEntries = [{ from: 'another log' }];
  t.same(submit(padded).entry, plain.entry);
});

t.test('an outside signer may hold an RSA or Ed25519 key', async (t) => {
  for (const type of ['rsa', 'ed25519']) {
    const { privateKey: key } = generateKeyPairSync(type, { modulusLength: 2048 });
    ledger.amend((policy) => policy.approvers[2].keys.push(publicPem(key)));
    t.equal(verify(logged(ledger.sign('approval', 'github', digest, { key }))).approver, 'third-approver');
  }
});

t.test("a usage commitment needs the policy's log key", async (t) => {
  const commitment = {
    organisation: 'example',
    signedAt: new Date().toISOString(),
    batch: digest,
    reports: 3,
  };
  const open = (content, key) => openUsageCommitment(signUsageCommitment(content, key), ledger.policy);
  t.same(open(commitment, ledger.logKey), commitment);
  t.throws(() => open(commitment, newKey()), INVALID);
  t.throws(() => open({ ...commitment, organisation: 'other' }, ledger.logKey), INVALID);
});

t.test("an entry has one form, and a signer's clock may be five minutes ahead", async (t) => {
  const respelt = { ...record.entry, verifier: record.entry.verifier.replaceAll('\n', '\r\n') };
  t.throws(() => openEntry(respelt, ledger.policy, new Date()), { cause: /not in canonical form/ });
  t.throws(() => verify(logged(respelt)), { cause: /for another envelope/ });
  t.throws(() => unloggedBundle({ envelope: ledger.policies[0] }), /Only a decision/);
  t.throws(() => loggedBundle({ ...record, proof: [] }, 'no note', ledger.logKey), /signed checkpoint/);
  const earliest = Date.parse(record.decision.signedAt) - CLOCK_SKEW_MS;
  t.ok(openEntry(record.entry, ledger.policy, new Date(earliest)));
  t.throws(() => openEntry(record.entry, ledger.policy, new Date(earliest - 1)), /signer's clock/);
});

t.test('checking an entry ahead changes no verdict on it', async (t) => {
  const { envelope, verifier } = record.entry;
  const [signature] = envelope.signatures;
  const payload = payloadOf(envelope);
  const plainText = Buffer.concat([Buffer.from(`DSSEv1 10 text/plain ${payload.length} `), payload]);
  const ofPlainText = signBytes(null, plainText, ledger.keys['second-approver']).toString('base64');
  const entries = [
    record.entry,
    ledger.sign('approval', 'github', digest, { key: newKey() }),
    { envelope, verifier: publicPem(ledger.keys['first-approver']) },
    { envelope, verifier: verifier.replaceAll('\n', '\r\n') },
    { envelope, verifier: '-----BEGIN PUBLIC KEY-----' },
    { envelope },
    { verifier, envelope: { ...envelope, signatures: [signature, signature] } },
    { verifier, envelope: { ...envelope, signatures: [] } },
    { verifier, envelope: { ...envelope, payloadType: 'text/plain', signatures: [{ sig: ofPlainText }] } },
  ];
  const verdict = async (entry) => openEntry(entry, ledger.policy, new Date()).approver;
  for (const [at, entry] of entries.entries()) {
    await checkAhead(entry);
    t.equal(await verdict(entry).catch(({ code }) => code), at === 0 ? 'second-approver' : 'invalid');
  }
});

t.test('an Ed25519 key for which anyone can sign is refused, checked ahead or not', async (t) => {
  const neutralPoint = Buffer.alloc(32).fill(1, 0, 1);
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: neutralPoint.toString('base64url') };
  const verifier = publicPem(createPublicKey({ key: jwk, format: 'jwk' }));
  ledger.amend((policy) => policy.approvers[2].keys.push(verifier));
  const signatures = [{ sig: Buffer.concat([neutralPoint, Buffer.alloc(32)]).toString('base64') }];
  const entry = { verifier, envelope: { ...record.entry.envelope, signatures } };
  t.throws(() => openEntry(entry, ledger.policy, new Date()), INVALID);
  await checkAhead(entry);
  t.throws(() => openEntry(entry, ledger.policy, new Date()), INVALID);
});

t.test('a refusal names a stranger, or a missing timestamp, as the cause', async (t) => {
  t.throws(
    () => verify(logged(ledger.sign('approval', 'github', digest, { key: newKey() }))),
    /not an approver/,
  );
  const bundle = ledger.bundle(record);
  const twice = ledger.bundle(record);
  twice.verificationMaterial.tlogEntries.push(...bundle.verificationMaterial.tlogEntries);
  t.throws(() => verify(twice), { cause: /one proved/ });
  delete bundle.verificationMaterial.tlogEntries[0].inclusionPromise;
  t.throws(() => verify(bundle), { cause: /proved and stamped/ });
});
