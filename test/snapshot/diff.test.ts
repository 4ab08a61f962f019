import fc from 'fast-check';
import t from 'tap';
import { diffSnapshots } from '../../src/snapshot/diff/diff.js';
import { MAX_EDITS, MAX_ROWS } from '../../src/snapshot/diff/limits.js';
import type { Row, SnapshotDiff } from '../../src/snapshot/diff/model.js';
import { TextComparer } from '../../src/snapshot/diff/text.js';
import type { Item } from '../../src/snapshot/item.js';
import { canonical, type Json } from '../../src/snapshot/json.js';
import { diffOf, snapshotWith, tool } from '../support/diffs.js';

const textOf = (row: Row) => row.spans.map(({ text }) => text).join('');
const rowsIn = (diff: SnapshotDiff) => diff.changes.flatMap(({ edits }) => edits.flatMap(({ rows }) => rows));
const outline = (diff: SnapshotDiff) =>
  diff.changes.map(({ type, subjects, edits }) => [
    type,
    subjects.map(({ id }) => id).join(),
    ...edits.map(({ field }) => field),
  ]);

t.test('marks the words that changed, field by field', async (t) => {
  const diff = diffOf(
    [tool('read', { description: 'Reads one file.' }), tool('list'), tool('old')],
    [tool('read', { description: 'Reads every file.' }), tool('list'), tool('new')],
  );
  t.same(outline(diff), [
    ['changed', 'tool:read', 'description'],
    ['added', 'tool:new', 'inputSchema'],
    ['removed', 'tool:old'],
  ]);
  const words = rowsIn(diff).flatMap(({ sign, spans }) =>
    spans.filter((s) => s.changed).map((s) => sign + s.text),
  );
  t.same(words, ['-one', '+every']);
  t.same(diff.counts, { added: 1, changed: 1, removed: 1, unchanged: 1 });
  t.same(diff.unchanged, ['tool:list']);
});

t.test('groups equal edits, and keeps an odd one out of the group', async (t) => {
  const names = ['a', 'b', 'c'];
  const diff = diffOf(
    names.map((name) => tool(name, { description: `Does ${name}.` })),
    names.map((name) => tool(name, { description: `Does ${name}. Be brief.`, x: name === 'c' ? 2 : 1 })),
  );
  t.same(outline(diff), [
    ['changed', 'tool:a,tool:b,tool:c', 'description'],
    ['changed', 'tool:a,tool:b', 'x'],
    ['changed', 'tool:c', 'x'],
  ]);
  t.equal(diff.changes[0]?.edits[0]?.affix, 'appended');
  t.same(diff.changes[0]?.edits[0]?.rows.map(textOf), ['" Be brief."']);
});

t.test('does not group one word that is put into different sentences', async (t) => {
  const diff = diffOf(
    [tool('a', { description: 'Do wait.' }), tool('b', { description: 'Do ask first.' })],
    [tool('a', { description: 'Do not wait.' }), tool('b', { description: 'Do not ask first.' })],
  );
  t.equal(diff.changes.length, 2);
});

t.test('shows whole what the baseline excluded or could not capture', async (t) => {
  const items = [tool('shell', { description: 'Runs anything.' }), tool('flaky'), tool('read')];
  const snapshot = snapshotWith(items, { uncaptured: [{ id: 'tool:flaky', cause: 'unstable' }] });
  const diff = diffSnapshots({ snapshot, exclude: ['tool:shell'] }, snapshotWith(items));
  t.same(outline(diff), [
    ['added', 'tool:shell', 'description', 'inputSchema'],
    ['added', 'tool:flaky', 'inputSchema'],
  ]);
  t.equal(diff.changes[0]?.subjects[0]?.note, 'excluded from the last approval');
});

t.test('shows a variant that comes beside an approved one, and one that goes', async (t) => {
  const [plain, other] = [tool('a', { description: 'Plain.' }), tool('a', { description: 'Other.' })];
  const more = diffOf([plain], [plain, other]);
  t.same(rowsIn(more).map(textOf), ['"Plain."', '"Other."']);
  t.match(more.changes[0]?.subjects[0]?.note, /variant 2 of 2; new, beside/);
  t.match(diffOf([plain, other], [plain]).changes, [
    { type: 'removed', subjects: [{ note: '1 of 2 variants' }] },
  ]);
});

t.test("shows a prompt's probe and templates, the launch and the slots", async (t) => {
  const prompt = (topic: string, text: string): Item => ({
    kind: 'prompt',
    name: 'plan',
    value: { name: 'plan' },
    content: { probe: { topic }, templates: [{ messages: [{ text }] }] },
  });
  const diff = diffSnapshots(
    {
      snapshot: snapshotWith([prompt('a', 'Plan')], { launch: { command: 'x', args: ['a b'] } }),
      exclude: [],
    },
    snapshotWith([prompt('b', 'Plan ⟦arg:topic⟧ in ⟦cwd⟧')], {
      launch: { command: 'x', args: ['a', 'b', '⟦secret:KEY⟧'] },
    }),
  );
  t.same(outline(diff), [
    ['changed', 'launch', 'command'],
    ['changed', 'prompt:plan', '(probe).topic', '(template 1).messages[0].text'],
  ]);
  t.same(diff.slots, [
    { name: 'secret:KEY', ids: ['launch'] },
    { name: 'cwd', ids: ['prompt:plan'] },
  ]);
});

t.test('any two different values give a change, and equal ones none', async (t) => {
  const key = fc.constantFrom('a', 'b', '__proto__', 'constructor', '0', 'name');
  const { value } = fc.letrec<{ value: Json }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom<Json>(null, true, 0, 1, '1', '', 'true', 'x\ny', 'x\n'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map((entries) => Object.fromEntries(entries)),
    ),
  }));
  const item = (json: Json): Item => ({ kind: 'tool', name: 't', value: json });
  const property = fc.property(value, value, (a, b) => {
    const marked = rowsIn(diffOf([item(a)], [item(b)])).some(({ sign }) => sign !== ' ');
    return marked === (canonical(a) !== canonical(b));
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 5, numRuns: 3000 }));
});

t.test('the rows of a text spell out exactly the old text and the new', async (t) => {
  const text = fc.string({
    unit: fc.constantFrom('a', 'bb', ' ', '\n', '\r', '\uFEFF', '.', '😀', '\u0301'),
  });
  const property = fc.property(text, text, (before, after) => {
    const rows = new TextComparer().rows(before, after, 'text');
    const side = (other: string) =>
      rows.flatMap((row) => (row.sign === other ? [] : [textOf(row)])).join('\n');
    return side('+') === before && side('-') === after;
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 5, numRuns: 3000 }));
});

t.test('past its limits a diff gets coarser, and still holds everything', async (t) => {
  const shuffled = (step: number) =>
    Array.from({ length: 60_000 }, (_, i) => `w${(i * step) % 997}`).join(' ');
  const rewritten = diffOf(
    [tool('a', { description: shuffled(7) })],
    [tool('a', { description: shuffled(11) })],
  );
  t.ok(textOf(rowsIn(rewritten)[1]!) === shuffled(11));

  const wide = Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`k${i}`, 'a\nb']));
  const many = diffOf(
    undefined,
    Array.from({ length: 1000 }, (_, i) => tool(`t${i}`, { ...wide, z: `end ${i}.` })),
  );
  t.ok(many.changes.flatMap(({ edits }) => edits).length <= MAX_EDITS);
  t.ok(rowsIn(many).length < MAX_ROWS + 2000);
  t.match(textOf(rowsIn(many).at(-1)!), 'end 999.');

  const long = 'k'.repeat(100_000);
  const deep = diffOf([tool('a', { x: { [long]: {} } })], [tool('a', { x: { [long]: wide } })]);
  t.same(outline(deep), [['changed', 'tool:a', 'x']]);
});
