import fc from 'fast-check';
import t from 'tap';
import { canonical } from '../../src/snapshot/json.js';
import { fill, toTemplate } from '../../src/snapshot/slots.js';
import {
  encodeSnapshot,
  hexOf,
  parseSnapshot,
  SnapshotError,
  spelledAsDigest,
} from '../../src/snapshot/snapshot.js';
import { DEFAULT_TERMS, sameTerms } from '../../src/snapshot/terms.js';

const holds = (t, property) => t.doesNotThrow(() => fc.assert(property, { seed: 5, numRuns: 1000 }));
const item = fc.record({
  kind: fc.constantFrom('tool', 'prompt'),
  name: fc.string(),
  value: fc.jsonValue({ maxDepth: 2 }),
});
const encode = (items) =>
  encodeSnapshot({
    launch: { command: 'server', args: [] },
    items,
    uncaptured: [{ id: 'tool:x', cause: 'slow' }],
  });

t.test('a snapshot is RFC 8785, whatever the order and repeats of its items', async (t) => {
  holds(
    t,
    fc.property(fc.array(item), (items) => {
      const bytes = encode(items);
      return (
        bytes.toString() === canonical(parseSnapshot(bytes)) &&
        bytes.equals(encode([...items.toReversed(), ...items]))
      );
    }),
  );
});

t.test('damaged bytes are refused, or are another canonical snapshot', async (t) => {
  holds(
    t,
    fc.property(fc.array(item, { maxLength: 3 }), fc.nat(), fc.nat(255), (items, at, byte) => {
      const bytes = encode(items);
      bytes[at % bytes.length] = byte;
      try {
        return Buffer.from(canonical(parseSnapshot(bytes))).equals(bytes);
      } catch (error) {
        return error instanceof SnapshotError;
      }
    }),
  );
});

t.test('no byte can hide from a reviewer', async (t) => {
  const text = encode([{ kind: 'tool', name: 'a', value: {} }]).toString();
  const edits = [
    `${text}\n`,
    `\uFEFF${text}`,
    text.replace('"launch"', '"hidden":1,"launch"'),
    text.replace('"name":"a"', '"name":"b","name":"a"'),
    text.replace('"name":"a"', '"name":"a","note":1'),
    text.replace('"kind":"tool"', '"content":{"probe":{},"templates":[]},"kind":"tool"'),
    text.replace('"tool"', '"other"'),
    text.replace('"value":{}', `"value":${'['.repeat(100_000)}${']'.repeat(100_000)}`),
    text.replace('/v1', '/v2'),
  ];
  t.equal(parseSnapshot(Buffer.from(text)).items.length, 1);
  for (const edit of edits) t.throws(() => parseSnapshot(Buffer.from(edit)), SnapshotError);
});

t.test('a template filled with the values that made it gives the text back', async (t) => {
  const text = fc
    .array(fc.constantFrom('⟦', '⟧', 'a', 'b', ' ', '$&', '.'), { maxLength: 12 })
    .map((pieces) => pieces.join(''));
  holds(
    t,
    fc.property(text, text, text, fc.boolean(), (whole, a, b, anywhere) => {
      const values = new Map([
        ['a', a],
        ['b', b],
      ]);
      return (
        fill(
          toTemplate(whole, values, () => anywhere),
          values,
        ) === whole
      );
    }),
  );
  t.equal(fill('⟦a⟧', new Map()), undefined);
});

t.test('a pasted digest gets the one spelling, and gives its digits', async (t) => {
  for (const pasted of ['sha256:0abc', ' SHA256:0ABC\n', '0abc'])
    t.equal(spelledAsDigest(pasted), 'sha256:0abc');
  t.same([hexOf('sha256:0abc'), hexOf('sha256:0abc', 2)], ['0abc', '0a']);
});

t.test('terms are the same whatever the order of their keys, and differ by any value', async (t) => {
  const { exclude, ...rest } = DEFAULT_TERMS;
  t.ok(sameTerms(DEFAULT_TERMS, { ...rest, exclude }));
  t.notOk(sameTerms(DEFAULT_TERMS, { ...rest, exclude: ['tool:a'] }));
});
