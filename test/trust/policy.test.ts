import fc from 'fast-check';
import t from 'tap';
import { newOrigin } from '../../src/log/checkpoint.js';
import { publicPem } from '../../src/trust/keys.js';
import { matchesPattern } from '../../src/trust/names.js';
import { followPolicies, verifyFirstPolicy, verifyNextPolicy } from '../../src/trust/policy-chain.js';
import { checkPolicy } from '../../src/trust/policy.js';
import { formatTrust, parseTrust, rootFingerprint, trustFor } from '../../src/trust/trust-file.js';
import { Ledger, newKey, signPolicy } from '../support/ledger.js';

const URL = 'https://registry.example.com';

t.test('a policy that contradicts itself is refused, and the message says where', async (t) => {
  const ledger = new Ledger();
  const faults = [
    [(it) => (it.rules[0].quorum = 4), /fewer approvers than its quorum/],
    [(it) => (it.rules[0].quorum = 0), /rules\.0\.quorum must be a whole number/],
    [(it) => (it.rules[0].quorom = 2), /unknown field "quorom"/],
    [(it) => it.rules[0].approvers.push('nobody'), /names nobody/],
    [
      (it) => (it.approvers[1].keys = [it.approvers[0].keys[0].replaceAll('\n', '\r\n')]),
      /key or identity twice/,
    ],
    [(it) => (it.approvers[1].name = 'First-Approver'), /one approver twice/],
    [(it) => (it.approvers[0].keys = [it.log.key]), /uses the log key/],
    [(it) => (it.roots.keys = [it.log.key]), /uses the log key/],
    [(it) => (it.roots.threshold = 2), /fewer keys than its threshold/],
    [(it) => it.roots.keys.push(it.roots.keys[0]), /one key twice/],
    [(it) => (it.roots.keys = [newKey().export({ type: 'pkcs8', format: 'pem' })]), /must be a public key/],
    [(it) => it.approvers[0].identities.push({ issuer: 'a', subject: 'b' }), /no `keyless`/],
    [(it) => it.approvers[0].identities.push({ issuer: 'a', subject: '' }), /subject must be text/],
    [(it) => (it.keyless = { fulcioUrl: URL, trustedRoot: {} }), /Sigstore trusted root/],
    [(it) => it.observe.push({ servers: '*' }), /observe\.0\.until/],
    [(it) => (it.expiresAt = it.signedAt), /must expire after/],
  ];
  for (const [edit, message] of faults) {
    const policy = structuredClone(ledger.policy);
    edit(policy);
    t.throws(() => checkPolicy(policy), { name: 'UsageError', message });
  }
});

t.test('the next version needs the thresholds of the old root keys and the new', async (t) => {
  const ledger = new Ledger();
  const current = verifyFirstPolicy(ledger.policies[0]);
  const [old] = ledger.rootKeys;
  const fresh = [newKey(), newKey(), newKey()];
  const next = {
    ...ledger.policy,
    version: 2,
    roots: { threshold: 2, keys: fresh.map((key) => publicPem(key)) },
  };
  const verify = (keys, change = {}) => verifyNextPolicy(current, signPolicy({ ...next, ...change }, keys));
  t.equal(verify([old, fresh[0], fresh[2]]).policy.version, 2);
  t.throws(() => verify(fresh), /0 of the trusted root keys/);
  t.throws(() => verify([old, fresh[0], fresh[0]]), /1 of the root keys that it names/);
  t.throws(() => verify([old, ...fresh], { version: 3 }), /the next is 2/);
  t.throws(() => verify([old, ...fresh], { organisation: 'other' }), /another organisation/);
  t.throws(() => verifyFirstPolicy(signPolicy(ledger.policy, [newKey()])), { code: 'invalid' });
  const log = { ...next.log, origin: newOrigin('example') };
  const previous = { checkpoint: ledger.checkpoint, revocations: [] };
  t.throws(() => verify([old, ...fresh], { log }), /must cite the last checkpoint/);
  const second = verify([old, ...fresh], { log: { ...log, previous } });
  const third = (cited) =>
    verifyNextPolicy(second, signPolicy({ ...next, version: 3, log: { ...log, previous: cited } }, fresh));
  t.ok(third(previous) && third(undefined));
  t.throws(() => third({ ...previous, checkpoint: { ...ledger.checkpoint, size: 9 } }), /not change it/);
});

t.test('an agent several rotations behind follows the chain, and never goes back', async (t) => {
  const ledger = new Ledger();
  const trust = trustFor(URL, ledger.policy);
  const [retired] = ledger.rootKeys;
  for (let turn = 0; turn < 3; turn++) ledger.amend(undefined, { rootKeys: [newKey()] });
  const newest = followPolicies(trust, undefined, ledger.policies);
  t.equal(newest.policy.version, 4);
  t.throws(() => followPolicies(trust, undefined, ledger.policies.slice(-1)), { code: 'invalid' });
  t.equal(followPolicies(trust, newest, ledger.policies.slice(0, 1)), newest);
  t.throws(() => followPolicies({ ...trust, minPolicyVersion: 2 }, undefined, [ledger.policies[0]]), {
    code: 'stale',
  });
  const first = verifyFirstPolicy(ledger.policies[0]);
  t.throws(() => followPolicies({ ...trust, minPolicyVersion: 2 }, first, []), { code: 'stale' });
  t.equal(followPolicies(trust, first, []), first);
  t.throws(() => verifyFirstPolicy(ledger.policies[1]), /must have version 1/);
  t.equal(followPolicies(trust, newest, [newest.envelope]), newest);
  const respelt = { ...newest.envelope, payload: `${newest.envelope.payload}\n` };
  t.equal(followPolicies(trust, newest, [respelt]).policy.version, 4);
  const usurper = signPolicy({ ...ledger.policy, version: 5, roots: trust.roots }, [retired]);
  t.throws(() => followPolicies(trust, newest, [usurper]), { code: 'invalid' });
  const twin = signPolicy({ ...ledger.policy, statusSeconds: 5 }, ledger.rootKeys);
  t.throws(() => followPolicies(trust, newest, [twin]), /two policies of version 4/);
});

t.test('trust.json reads as people save it', async (t) => {
  const trust = trustFor(URL, new Ledger().policy);
  t.same(parseTrust(`\uFEFF${formatTrust(trust).replaceAll('\n', '\r\n')}`, 'trust.json'), trust);
  t.throws(() => parseTrust(`// pinned\n${formatTrust(trust)}`, 'trust.json'), /no comments/);
  t.throws(
    () => parseTrust(formatTrust({ ...trust, registry: 'ftp://x' }), 'trust.json'),
    /registry must be/,
  );
  const keys = [publicPem(newKey()), publicPem(newKey())];
  t.equal(
    rootFingerprint({ threshold: 1, keys }),
    rootFingerprint({ threshold: 1, keys: keys.toReversed() }),
  );
  t.not(rootFingerprint({ threshold: 1, keys }), rootFingerprint({ threshold: 2, keys }));
});

t.test('a pattern matches as its regular expression would', async (t) => {
  const word = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const agrees = fc.property(
    word('a', 'b', '*'),
    word('a', 'b'),
    (pattern, server) =>
      matchesPattern(pattern, server) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(server),
  );
  t.doesNotThrow(() => fc.assert(agrees, { seed: 1, numRuns: 5000 }));
});
