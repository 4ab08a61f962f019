import fc from 'fast-check';
import t from 'tap';
import { PAGE_WEIGHT } from '../../src/console/limits.js';
import { paginate } from '../../src/console/review/paginate.js';
import type { Change } from '../../src/snapshot/diff/model.js';
import { diffOf, tool } from '../support/diffs.js';

const textOf = (changes: Change[]) =>
  changes
    .flatMap(({ edits }) => edits.flatMap(({ rows }) => rows))
    .map(({ key, spans }) => (key === undefined ? '' : `${key}: `) + spans.map(({ text }) => text).join(''))
    .join('');

t.test('pages are bounded, and together hold the whole diff in order', async (t) => {
  const text = fc
    .tuple(fc.constantFrom('a', '😀 ', 'line\n'), fc.constantFrom(1, 100, 9000, 250_000))
    .map(([unit, count]) => unit.repeat(count));
  const property = fc.property(fc.array(fc.tuple(text, text), { maxLength: 3 }), (texts) => {
    const { changes } = diffOf(
      [],
      texts.map(([key, value], index) => tool(`t${index}`, { x: { [key]: 1, value } })),
    );
    const pages = paginate(changes).map(textOf);
    return (
      pages.join('') === textOf(changes) &&
      pages.every((page) => page.length < 1.2 * PAGE_WEIGHT && page.isWellFormed())
    );
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 5, numRuns: 20 }));
});
