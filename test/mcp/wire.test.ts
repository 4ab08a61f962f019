// The JSON codec, the line framing and the decoder's short cut, against plain `JSON.parse`.
import fc from 'fast-check';
import t from 'tap';
import { MessageDecoder } from '../../src/mcp/decoder.js';
import { parseJson, stringifyJson } from '../../src/mcp/json-text.js';
import { LineSplitter } from '../../src/mcp/lines.js';
import { sameJson } from '../../src/snapshot/json.js';

const holds = (t, property, numRuns = 3000) =>
  t.doesNotThrow(() => fc.assert(property, { seed: 11, numRuns }));
const outcome = (read) => {
  try {
    return JSON.stringify(read());
  } catch (error) {
    return error.name;
  }
};
const PIECES = [
  '{',
  '}',
  '[',
  ']',
  '"',
  '\\',
  ':',
  ',',
  '"a"',
  '"a":',
  '1',
  '0',
  '-',
  '.',
  'e',
  'E',
  '+',
  '1.0',
  '9007199254740993',
  ' ',
  'true',
  '"structuredContent":',
  '{"structuredContent":[1.0',
  '"\\""',
  '\\u',
];
const soup = fc.array(fc.constantFrom(...PIECES), { maxLength: 9 }).map((pieces) => pieces.join(''));
const damaged = fc.tuple(fc.json(), fc.nat(), fc.nat(2), soup).map(([text, at, cut, extra]) => {
  const place = at % (text.length + 1);
  return text.slice(0, place) + extra.slice(0, 4) + text.slice(place + cut);
});

t.test('the codec accepts and rejects what JSON.parse does, with the same value', async (t) => {
  const agrees = (text) => outcome(() => parseJson(text)) === outcome(() => JSON.parse(text));
  holds(t, fc.property(fc.oneof(soup, damaged, fc.json()), agrees), 30_000);
  for (const text of ['{1.0:2}', '{1.0:2,1.0:3}', '{"a":{1.0:2},"a":1}', '[01.0]', '[1.0.0]', '[-]'])
    t.ok(agrees(text), text);
});

t.test('every number keeps its spelling', async (t) => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,30})(\.\d{1,25})?([eE][+-]?\d{1,4})?$/);
  holds(
    t,
    fc.property(number, fc.string(), (spelling, key) => {
      const text = `{${JSON.stringify(key)}:[${spelling},"${spelling}"]}`;
      return stringifyJson(parseJson(text)) === text;
    }),
  );
});

t.test('nesting is limited, and brackets in strings do not count', async (t) => {
  const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;
  t.ok(parseJson(nested(512)));
  t.throws(() => parseJson(nested(513)), { code: 'invalid' });
  t.equal(parseJson(`"\\"${nested(600)}"`).length, 1201);
});

t.test('lines come out the same however the bytes are cut', async (t) => {
  const lines = fc.array(fc.string({ unit: 'grapheme' }));
  holds(
    t,
    fc.property(lines, fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 }), (sent, sizes) => {
      const bytes = Buffer.from(sent.map((line) => `${line}\n`).join(''));
      const got = [];
      const splitter = new LineSplitter((line) => got.push(line.toString()));
      for (let at = 0, turn = 0; at < bytes.length;) {
        const chunk = Buffer.from(bytes.subarray(at, (at += sizes[turn++ % sizes.length])));
        splitter.push(chunk);
        chunk.fill(0);
      }
      return JSON.stringify(got) === JSON.stringify(sent);
    }),
  );
});

t.test('a line may reach the limit but not pass it, whole or in pieces', async (t) => {
  const push = (...chunks) => {
    const splitter = new LineSplitter(() => {}, 8);
    for (const chunk of chunks) splitter.push(Buffer.from(chunk));
  };
  t.doesNotThrow(() => push('12345678\n1234', '5678\n'));
  for (const chunks of [['123456789\n'], ['12345', '6789'], ['12345', '6789\n']])
    t.throws(() => push(...chunks), { code: 'invalid' });
});

const LAYOUTS = [
  (id, result) => `{"jsonrpc":"2.0","id":${id},"result":${result}}`,
  (id, result) => `{"result":${result},"jsonrpc":"2.0","id":${id}}`,
  (id, result) => `{"id": ${id}, "jsonrpc": "2.0", "result": ${result}}\r`,
  (id, result) => `{"result":${result},"id":${id},"jsonrpc":"2.0"}`,
];

t.test('a repeated list is the same object, under its new id', async (t) => {
  for (const layout of LAYOUTS) {
    const decoder = new MessageDecoder();
    const [first, second] = [9, 1234].map((id) =>
      decoder.decode(Buffer.from(layout(id, '{"tools":[{"id":9}]}'))),
    );
    t.equal(second.result, first.result);
    t.equal(second.id, 1234);
  }
});

t.test('after any damage to a repeated list, the decoder reads what JSON.parse reads', async (t) => {
  const essence = ({ id, result }) => [id, result];
  holds(
    t,
    fc.property(fc.constantFrom(...LAYOUTS), fc.nat(), fc.nat(2), soup, (layout, at, cut, extra) => {
      const decoder = new MessageDecoder();
      const text = layout(12, '{"tools":[{"name":"a","id":12}]}');
      decoder.decode(Buffer.from(text));
      const place = at % text.length;
      const next = text.slice(0, place) + extra.slice(0, 3) + text.slice(place + cut);
      return (
        outcome(() => essence(decoder.decode(Buffer.from(next)))) === outcome(() => essence(JSON.parse(next)))
      );
    }),
    20_000,
  );
});

t.test('the quick comparison says "same" exactly when the texts are the same', async (t) => {
  const small = fc
    .letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(0, 1, '', '0', null, false),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom('0', 'length', '__proto__'), tie('value'), { maxKeys: 2 }),
      ),
    }))
    .value.map((value) => JSON.stringify(value));
  holds(
    t,
    fc.property(
      small,
      small,
      (a, b) =>
        sameJson(JSON.parse(a), JSON.parse(b)) === (a === b) && sameJson(JSON.parse(a), JSON.parse(a)),
    ),
    20_000,
  );
});

t.test("a tool's data is kept as one piece, on one line, and other numbers are limited", async (t) => {
  const floats = `[${'0.0,'.repeat(2_000_001)}1]`;
  const message = (data) => `{"result":{"structuredContent":{"n":${data}},"after":1.0}}`;
  t.ok(stringifyJson(parseJson(message(floats))) === message(floats));
  t.equal(stringifyJson(parseJson(message('\r\n1.0'))), message('  1.0'));
  t.throws(() => parseJson(message('1.0,')), SyntaxError);
  t.throws(() => parseJson(floats), { code: 'invalid' });
});

t.test('a coloured log line is a banner, and a byte order mark is skipped', async (t) => {
  t.throws(() => new MessageDecoder().decode(Buffer.from('\x1b[32m#\x1b[0m'.repeat(600))), SyntaxError);
  t.same(new MessageDecoder().decode(Buffer.from('\uFEFF{"id":1}')), { id: 1 });
});
