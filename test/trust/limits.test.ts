// Each limit and each field's form, at the last value that passes and the first that does not.
import { generateKeyPairSync } from 'node:crypto';
import t from 'tap';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { encodeDecision, parseDecision } from '../../src/trust/decision.js';
import { keyKind, publicKeyOf, publicPem } from '../../src/trust/keys.js';
import * as limits from '../../src/trust/limits.js';
import { isServerName } from '../../src/trust/names.js';
import { checkPolicy, encodePolicy, readPolicy } from '../../src/trust/policy.js';
import { encodeStatement, openStatement } from '../../src/trust/statement.js';
import { readStatus } from '../../src/trust/status.js';
import { formatTrust, parseTrust, trustFor } from '../../src/trust/trust-file.js';
import { Ledger } from '../support/ledger.js';

const ledger = new Ledger();
const { decision: approval } = ledger.approve('github', ledger.snapshot('Searches.'));
const encode = (change) => () => encodeDecision({ ...approval, ...change });
const excluding = (exclude) => ({ terms: { ...DEFAULT_TERMS, exclude } });
const keyOf = (type, options = {}) => publicPem(generateKeyPairSync(type, options).publicKey);

t.test('a decision with a faulty field is not signed', async (t) => {
  t.doesNotThrow(
    encode({ reason: 'x'.repeat(limits.MAX_REASON_LENGTH), ...excluding(['tool:a', 'tool:b']) }),
  );
  const faults = [
    [{ reason: 'x'.repeat(limits.MAX_REASON_LENGTH + 1) }, /reason must be text/],
    [{ reason: ' ' }, /reason must be text/],
    [{ reason: '\uD800' }, /reason must be text/],
    [{ digest: 'sha256:abc' }, /digest must be/],
    [{ digest: [approval.digest] }, /digest must be/],
    [{ expiresAt: approval.signedAt }, /must expire after/],
    [{ checkpoint: { ...approval.checkpoint, size: 1.5 } }, /size must be a whole number of at least 1/],
    [{ kind: 'opinion' }, /kind is missing or malformed/],
    [excluding(['tool:b', 'tool:a']), /must be sorted/],
    [excluding(['tool:a', 'tool:a']), /must be sorted/],
  ];
  for (const [change, message] of faults) t.throws(encode(change), { name: 'UsageError', message });
  t.notOk(isServerName(['github']));
});

t.test('the largest decision is signed and read, and one byte more is neither', async (t) => {
  const revocations = Array(14_130).fill(approval.digest);
  const spare = limits.MAX_DECISION_BYTES - encode({ revocations, reason: 'x' })().length;
  const ofSize = (extra) => ({ ...approval, revocations, reason: 'x'.repeat(1 + spare + extra) });
  t.ok(parseDecision(encodeDecision(ofSize(0))));
  t.throws(() => encodeDecision(ofSize(1)), /larger than/);
  t.throws(() => parseDecision(encodeStatement('approval', ofSize(1))), { cause: /larger than/ });
});

t.test('a statement of another kind, an unknown one, or a deep one is not read', async (t) => {
  t.throws(() => parseDecision(encodeStatement('rejection', approval)), {
    cause: /kind and predicate type differ/,
  });
  const open = (text) => () => openStatement(Buffer.from(text), 1000);
  t.throws(open('{"predicateType":"urn:other","predicate":{}}'), { cause: /type is unknown/ });
  t.throws(open('['.repeat(40) + ']'.repeat(40)), { cause: /nests too deep/ });
});

t.test('a policy with a faulty field is not signed', async (t) => {
  const { policy } = ledger;
  const check = (change) => () => checkPolicy({ ...policy, ...change });
  const withKey = (key) => ({ log: { ...policy.log, key } });
  const identities = [{ issuer: 'a', subject: 'b' }];
  const longestKey = policy.log.key.padEnd(limits.MAX_PEM_LENGTH);
  t.doesNotThrow(check({ statusSeconds: limits.MAX_DURATION_SECONDS, ...withKey(longestKey) }));
  const faults = [
    [{ statusSeconds: limits.MAX_DURATION_SECONDS + 1 }, /statusSeconds must be a whole number from 1 to/],
    [withKey(`${longestKey} `), /must be a public key/],
    [withKey([policy.log.key]), /must be a public key/],
    [withKey(null), /must be a public key/],
    [withKey(keyOf('ed25519')), /P-256 log key/],
    [{ log: { ...policy.log, previous: { checkpoint: ledger.checkpoint, revocations: [] } } }, /its own log/],
    [{ approvers: policy.approvers.map((it) => ({ ...it, identities })) }, /identity twice/],
    [{ keyless: { fulcioUrl: 'https://fulcio.example.com', trustedRoot: null } }, /Sigstore trusted root/],
  ];
  for (const [change, message] of faults) t.throws(check(change), { name: 'UsageError', message });
});

t.test('a weak key, or one of another kind, is no key', async (t) => {
  const keys = [keyOf('rsa', { modulusLength: 1024 }), keyOf('ec', { namedCurve: 'P-384' }), keyOf('x25519')];
  t.same(keys.filter(keyKind), []);
});

t.test('trust.json has a size limit, and names a URL', async (t) => {
  const trust = trustFor('https://registry.example.com', ledger.policy);
  const longest = formatTrust(trust).padEnd(limits.MAX_TRUST_FILE_BYTES);
  t.same(parseTrust(longest, 'trust.json'), trust);
  t.throws(() => parseTrust(`${longest} `, 'trust.json'), /larger than/);
  for (const registry of ['https://', [trust.registry]])
    t.throws(() => parseTrust(formatTrust({ ...trust, registry }), 'trust.json'), /registry must be/);
});

t.test('the largest policy is signed and read, and one byte more is neither', async (t) => {
  const { policy } = ledger;
  const carrying = (lengths) => {
    const revocations = lengths.map((length) => ({
      id: approval.digest,
      server: 'x'.repeat(length),
      digest: null,
    }));
    const previous = { checkpoint: { ...ledger.checkpoint, origin: 'example - 1' }, revocations };
    return { ...policy, log: { ...policy.log, previous } };
  };
  const sizeOf = (lengths) => encodeStatement('policy', carrying(lengths)).length;
  const step = sizeOf([100, 100]) - sizeOf([100]);
  const room = limits.MAX_POLICY_BYTES - sizeOf([100]);
  const ofSize = (extra) =>
    carrying(
      Array.from({ length: 1 + Math.floor(room / step) }, (_, at) =>
        at < (room % step) + extra ? 101 : 100,
      ),
    );
  const read = (payload) => readPolicy({ ...ledger.policies[0], payload: payload.toString('base64') });
  t.equal(read(encodePolicy(ofSize(0))).version, 1);
  t.throws(() => encodePolicy(ofSize(1)), /larger than 4 MiB/);
  t.throws(() => read(encodeStatement('policy', ofSize(1))), { cause: /larger than/ });
});

t.test('approvals fill the room in a status to its last byte, and no further', async (t) => {
  const [full, small] = [{ mediaType: 'full', padding: '' }, { mediaType: 'small' }];
  const room = limits.STATUS_ROOM_BYTES - JSON.stringify([]).length;
  full.padding = 'x'.repeat(room - JSON.stringify(full).length);
  const { approvals } = readStatus(ledger.status('github', { approvals: [full, small] }));
  t.same(
    approvals.map(({ mediaType }) => mediaType),
    ['full'],
  );
});

t.test('a key has one text form, and parsed keys do not pile up', async (t) => {
  const pem = keyOf('ed25519');
  t.equal(publicPem(pem.replaceAll('\n', '\r\n')), pem);
  const first = publicKeyOf(pem);
  t.equal(publicKeyOf(pem), first);
  for (let count = 0; count < 4096; count++) publicKeyOf(`${count}\n${pem}`);
  t.not(publicKeyOf(pem), first);
});
