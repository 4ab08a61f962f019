import fc from 'fast-check';
import t from 'tap';
import { policyLines } from '../../src/signing/policy/describe.js';
import { parsePolicyFile } from '../../src/signing/policy/read-file.js';
import { policyFileText } from '../../src/signing/policy/write-file.js';
import { canonical } from '../../src/snapshot/json.js';
import { UsageError } from '../../src/trust/errors.js';
import { publicPem } from '../../src/trust/keys.js';
import { startFulcio } from '../support/fulcio.js';
import { Ledger, newKey } from '../support/ledger.js';

const { keyless } = await startFulcio(t);
const ledger = new Ledger({
  edit(policy) {
    const [first, second, third] = policy.approvers;
    first.identities.push({ issuer: 'https://issuer.example', subject: 'reviewer@example.com' });
    second.retiredAt = '2030-01-31T00:00:00.000Z';
    third.compromised = true;
    policy.keyless = keyless;
    policy.rules.unshift({ ...policy.rules[0], servers: '1.10', quorum: 2, requesterMayApprove: false });
    policy.observe.push({ servers: 'no', until: '2030-02-01T00:00:00.000Z' });
  },
});
ledger.revoke('notes', ledger.snapshot('Finds.'));
ledger.startNewLog();
const { policy } = ledger;
const text = policyFileText(policy);
const read = (source) => parsePolicyFile(source, 'policy.yaml', policy, new Date(policy.signedAt));

t.test('an unedited file is the same policy, however it was saved', async (t) => {
  const saved = [
    text,
    text.replaceAll('\n', '\r\n'),
    `---\n${text}\n\n# the end`,
    text.replace('"1.10"', '1.10').replace('servers: no', 'servers: "no"'),
    text.replaceAll(': true', ': True').replaceAll(': false', ': NO'),
    text
      .replace('2030-01-31T00:00:00.000Z', '2030-01-31')
      .replace('2030-02-01T00:00:00.000Z', '2030-02-01T01:00:00+01:00'),
    text.replaceAll('90d', '90 days'),
  ];
  for (const source of saved)
    t.equal(canonical(read(source)), canonical({ ...policy, version: policy.version + 1 }));
});

t.test('a mistake is named, never guessed at', async (t) => {
  const mistakes = [
    [text.replace('servers: "*"', 'servers: *'), /line \d+.*needs quotes/],
    [text.replace('servers: "*"', 'servers: *-prod'), /needs quotes/],
    [text.replace('servers: "*"', 'servers: !prod x'), /line \d+/],
    [text.replace('quorum: 2', 'quorum: 2\n    quorum: 1'), /line \d+.*given twice/],
    [text.replace('quorum: 2', 'quorum: 0x2'), /quorum must be a whole number/],
    [text.replace('quorum: 2', 'quorum: 4'), /fewer approvers than its quorum/],
    [text.replace('    compromised: true', '    compromized: true'), /unknown field "compromized"/],
    [text.replace('    compromised: true', '    compromised:'), /true or false/],
    [text.replace('maxApproval: 90d', 'maxApproval: 90'), /maxApproval.*a unit/],
    [text.replace('2030-01-31T00:00:00.000Z', '2030-02-30'), /must be a date/],
    [text.replace('2030-01-31T00:00:00.000Z', '2030-01-31 12:00'), /with its zone/],
    [text.replace('servers: "1.10"', 'servers: "**"'), /rule for \* would never apply/],
    [text.replace(/http:\/\/127.0.0.1:\d+/, 'http://fulcio.example'), /https/],
    [text.replace('organisation: example', 'organisation: other'), /organisation is not example/],
    [text.slice(0, text.indexOf('  - servers: "*"')), /statusLasts is missing/],
    [`${text}---\nversion: 9\n`, /multiple documents/],
    ['['.repeat(100_000), UsageError],
    [`a: ${'['.repeat(600)}${']'.repeat(600)}`, UsageError],
    ['', /it is empty/],
    [text.replaceAll('\n', '\r'), /neither LF nor CRLF/],
  ];
  for (const [source, message] of mistakes) t.throws(() => read(source), message, String(message));
});

t.test('damaged text gives a policy or a usage error, and nothing else', async (t) => {
  const damage = fc.tuple(
    fc.nat(text.length),
    fc.nat(40),
    fc.string({ unit: fc.constantFrom(...':-#&*![]{}"\'\n\t 0a|>?'), maxLength: 4 }),
  );
  const property = fc.property(damage, ([at, length, inserted]) => {
    try {
      return read(text.slice(0, at) + inserted + text.slice(at + length)).version === policy.version + 1;
    } catch (error) {
      return error instanceof UsageError;
    }
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }));
});

t.test('every signed value shows in the diff', async (t) => {
  const shown = policyLines(policy).join('\n');
  const changed = (value) => {
    if (typeof value === 'string') return value.includes('PUBLIC KEY') ? publicPem(newKey()) : `${value}x`;
    return typeof value === 'number' ? value + 1 : !value;
  };
  const copy = structuredClone(policy);
  const visit = (parent, path) => {
    for (const [key, value] of Object.entries(parent)) {
      if (typeof value === 'object') {
        visit(value, `${path}.${key}`);
        continue;
      }
      parent[key] = changed(value);
      t.not(policyLines(copy).join('\n'), shown, `${path}.${key}`);
      parent[key] = value;
    }
  };
  visit(copy, 'policy');
});
