// What of an item is pinned, and what one snapshot covers.
import t from 'tap';
import { Coverage } from '../../src/snapshot/coverage.js';
import { MAX_ITEM_DEPTH } from '../../src/snapshot/limits.js';
import { liveItem, valueOf } from '../../src/snapshot/live.js';
import { readings } from '../../src/snapshot/machine.js';
import { slotNames, splitTemplate, toTemplate } from '../../src/snapshot/slots.js';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { machine, say } from '../support/scripted.js';

const coverageOf = (items, { uncaptured = [], ...terms } = {}) =>
  new Coverage({ items, uncaptured }, { ...DEFAULT_TERMS, ...terms }, machine());
const prompt = { kind: 'prompt', name: 'greet', value: {} };

t.test('the order of required is free in every subschema, and counts anywhere else', async (t) => {
  const isFree = (kind, wrap) =>
    liveItem(kind, 'a', wrap({ required: ['a', 'b'] })).pinned ===
    liveItem(kind, 'a', wrap({ required: ['b', 'a'] })).pinned;
  for (const wrap of [
    (s) => s,
    (s) => ({ items: s }),
    (s) => ({ anyOf: [true, s] }),
    (s) => ({ properties: { a: s } }),
  ]) {
    t.ok(isFree('tool', (schema) => ({ inputSchema: wrap(schema) })));
    t.ok(isFree('event', (schema) => ({ payloadSchema: wrap(schema) })));
  }
  t.notOk(isFree('prompt', (schema) => ({ inputSchema: schema })));
  for (const wrap of [
    (s) => ({ _meta: s }),
    (s) => ({ inputSchema: { default: { a: s } } }),
    (s) => ({ inputSchema: { enum: s.required } }),
    (s) => ({ inputSchema: { required: [...s.required, 1] } }),
  ])
    t.notOk(isFree('tool', wrap));
});

t.test('a value of an unexpected type is pinned as it is', async (t) => {
  for (const [kind, value] of [
    ['serverInfo', 'text'],
    ['resource', { annotations: { priority: 1 } }],
    ['tool', { inputSchema: { items: 'text', properties: ['text'], required: true } }],
  ]) {
    const item = liveItem(kind, 'a', value);
    t.strictSame([JSON.parse(item.pinned), valueOf(item)], [value, value]);
  }
  t.same(valueOf(liveItem('serverInfo', '', { version: ['1.2'] })), { version: '0.0.0' });
  t.same(valueOf(liveItem('resource', 'a', { annotations: { lastModified: ['2026-01-01'] } })), {});
});

t.test('an item that nests too deep has no pinned form, and nothing to deliver', async (t) => {
  const nested = (depth) => liveItem('tool', 'a', JSON.parse('['.repeat(depth) + ']'.repeat(depth)));
  t.ok(nested(MAX_ITEM_DEPTH).pinned);
  t.strictSame([nested(MAX_ITEM_DEPTH + 1).pinned, valueOf(nested(MAX_ITEM_DEPTH + 1))], [undefined, null]);
});

t.test('without an approved item, only absent instructions are covered', async (t) => {
  const coverage = coverageOf([]);
  t.ok(coverage.contains(liveItem('instructions', '', null)));
  t.notOk(coverage.contains(liveItem('instructions', '', 'New.')));
  t.notOk(coverage.contains(liveItem('skill', 'a', null)));
});

t.test('a slot without a value covers nothing, not even what has no pinned form', async (t) => {
  const coverage = coverageOf([{ kind: 'tool', name: 'a', value: '⟦unknown⟧' }]);
  for (const value of ['', '\ud800']) t.notOk(coverage.contains(liveItem('tool', 'a', value)));
});

t.test('a prompt without content is excluded, unless the terms unpin one that is described', async (t) => {
  const uncaptured = [{ id: 'prompt:other' }, { id: 'tool:a' }];
  const items = [prompt, { kind: 'tool', name: 'a', value: {} }];
  const exclusions = (allow) => [...coverageOf(items, { uncaptured, allow }).exclusions].sort();
  t.same(exclusions([]), ['prompt:greet', 'prompt:other', 'tool:a']);
  t.same(exclusions(['prompt:greet', 'prompt:other', 'tool:a']), ['prompt:other', 'tool:a']);
  const content = { probe: { who: 'x' }, templates: [say('Hello.')] };
  t.same(coverageOf([prompt, { ...prompt, content }]).probeOf('prompt:greet'), content.probe);
});

t.test("an id's slots are filled, and an amendment takes only the ids that it names", async (t) => {
  const [inHome, kept] = ['⟦home⟧', 'kept'].map((name) => ({ kind: 'tool', name, value: 'old' }));
  const coverage = coverageOf([inHome, kept]);
  const items = [inHome, kept].map((item) => ({ ...item, value: 'new' }));
  t.same(coverage.amended(new Set(['tool:/home/first-user']), { items, uncaptured: [] }).items, [
    kept,
    items[0],
  ]);
});

t.test('the root folder and a value out of bounds are no slots, and a time zone always is', async (t) => {
  const on = machine({ cwd: '/', home: 'a\nb', hostname: 'ubuntu', timezone: 'UTC' });
  const [all, , distinctive] = readings(on, ['cwd', 'home', 'hostname', 'timezone']);
  t.same([[...all.keys()], [...distinctive.keys()]], [['hostname', 'timezone'], ['timezone']]);
});

t.test('an escaped bracket is text, and a value inside a word is a slot only if unmistakable', async (t) => {
  t.same(splitTemplate('a⟦⟧b⟦home⟧'), ['a⟦b', 'home', '']);
  t.same(slotNames(['a⟦⟧b⟦home⟧']), ['home']);
  const values = new Map([['hostname', 'box']]);
  t.equal(toTemplate('inbox box', values), 'inbox ⟦hostname⟧');
  t.equal(
    toTemplate('inbox', values, () => true),
    'in⟦hostname⟧',
  );
});
