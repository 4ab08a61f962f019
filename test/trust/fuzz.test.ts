import fc from 'fast-check';
import t from 'tap';
import { canonical } from '../../src/snapshot/json.js';
import { parseDecision } from '../../src/trust/decision.js';
import { payloadOf, signEnvelope } from '../../src/trust/envelope.js';
import { checkPolicy } from '../../src/trust/policy.js';
import { readStatus } from '../../src/trust/status.js';
import { parseTrust, trustFor } from '../../src/trust/trust-file.js';
import { openSubmission, verifyBundle } from '../../src/trust/verify-bundle.js';
import { verifyStatus } from '../../src/trust/verify-status.js';
import { Ledger } from '../support/ledger.js';

const ledger = new Ledger();
const digest = ledger.snapshot('Searches.');
ledger.revoke('github');
const record = ledger.approve('github', digest);
const statementIn = (envelope) => JSON.parse(payloadOf(envelope).toString());
const bytes = (value) => Buffer.from(canonical(value));

function pathsIn(value) {
  if (typeof value !== 'object' || value === null) return [[]];
  return [[], ...Object.keys(value).flatMap((key) => pathsIn(value[key]).map((path) => [key, ...path]))];
}

function replaced(value, [key, ...rest], replacement) {
  if (key === undefined) return replacement ?? null;
  const copy = Array.isArray(value) ? [...value] : { ...value };
  if (replacement === undefined && rest.length === 0) delete copy[key];
  else copy[key] = replaced(value[key], rest, replacement);
  return copy;
}

/** Changes one value anywhere. The parser must give a typed error or a sound result. */
function fuzz(name, sample, parse, errorName, isSound = () => true) {
  const replacements = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(undefined, '', '-1', '1e99', 2 ** 53, [], {}),
  );
  const property = fc.property(fc.constantFrom(...pathsIn(sample)), replacements, (path, replacement) => {
    try {
      return isSound(parse(replaced(sample, path, replacement)));
    } catch (error) {
      if (error.name !== errorName) throw error;
      return true;
    }
  });
  t.ok(isSound(parse(sample)), `${name}: the sample`);
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 600, includeErrorInReport: true }), name);
}

const isTheApproval = ({ decision }) => canonical(decision) === canonical(record.decision);
fuzz('decisions', statementIn(record.entry.envelope), (it) => parseDecision(bytes(it)), 'Refusal');
fuzz('policies', ledger.policy, checkPolicy, 'UsageError');
fuzz(
  'trust files',
  trustFor('https://example.com', ledger.policy),
  (it) => parseTrust(JSON.stringify(it), 'trust.json'),
  'UsageError',
);
fuzz(
  'bundles',
  ledger.bundle(record),
  (it) => verifyBundle(it, ledger.policy, new Date()),
  'Refusal',
  isTheApproval,
);
fuzz(
  'submissions',
  ledger.bundle(record),
  (it) => openSubmission(it, ledger.policy, new Date()),
  'Refusal',
  isTheApproval,
);
fuzz(
  'statuses signed by the log key',
  statementIn(ledger.status('github')),
  (it) => verifyStatus(readStatus(signEnvelope(bytes(it), ledger.logKey)), ledger.trusted, 'github'),
  'Refusal',
  ({ approvals }) => approvals.every(isTheApproval),
);

t.test('a statement past a limit is refused', async (t) => {
  t.throws(() => parseDecision(Buffer.from('['.repeat(100_000) + ']'.repeat(100_000))), {
    cause: /nests too deep/,
  });
  t.throws(() => parseDecision(Buffer.alloc(2 ** 20 + 1)), { cause: /larger than/ });
});
