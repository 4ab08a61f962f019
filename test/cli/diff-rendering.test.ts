import fc from 'fast-check';
import t from 'tap';
import { markdownReport } from '../../src/cli/diff/markdown.js';
import { sarifReport } from '../../src/cli/diff/sarif.js';
import { terminalDiff } from '../../src/cli/diff/terminal.js';
import { widthOf } from '../../src/cli/diff/wrap.js';
import { diffSnapshots } from '../../src/snapshot/diff/diff.js';
import { HIDDEN_CHARACTER } from '../../src/snapshot/hidden.js';
import type { Item } from '../../src/snapshot/item.js';
import { mapStrings, type Json } from '../../src/snapshot/json.js';
import { diffOf, HOSTILE_TEXTS, snapshotWith, tool } from '../support/diffs.js';

const PLAIN = { columns: 80, colour: false };

/** The text in every place that a server or a requester controls. */
function everywhere(text: string) {
  const launch = { url: text };
  return diffSnapshots(
    { snapshot: snapshotWith([tool('a', { description: 'Old.' }), tool(`gone${text}`)]), exclude: [] },
    snapshotWith([tool('a', { description: text, [text]: { [text]: text } }), tool(text, { $ref: text })], {
      launch,
      uncaptured: [{ id: text, cause: 'failed' }],
    }),
  );
}

t.test('reads without colour', async (t) => {
  const diff = diffOf(
    [tool('read', { description: 'Reads one file.\nFast.' })],
    [tool('read', { description: 'Reads every\u200B file.\nFast.' })],
  );
  t.equal(
    terminalDiff(diff, PLAIN),
    `Changed tool:read
  description
  - │ Reads one file.
            ^^^
  + │ Reads every<U+200B> file.
            ^^^^^^^^^^^^^
    │ Fast.
  ! Hidden text: <U+200B>

Launch
  * None: the application starts the server, and the proxy will not.

Read with care
  * Hidden text: tool:read

Items: 1 changed.`,
  );
});

t.test("a server's text cannot move the cursor, hide or reach the left edge", async (t) => {
  const OWN_LINE =
    /^(?:$| {2}|(?:Added|Changed|Removed)\b|Launch$|Not captured,|Read with care$|Items: 1 added)/;
  for (const text of HOSTILE_TEXTS) {
    for (const columns of [40, 80]) {
      const lines = terminalDiff(everywhere(text), { columns, colour: false }).split('\n');
      t.notMatch(lines.join('\n'), new RegExp(HIDDEN_CHARACTER.source, 'u'));
      t.notMatch(lines.join('\n'), /\p{M}{5}/u);
      t.same(
        lines.filter((line) => widthOf(line.replace(/[│┆]/, '|')) > columns || !OWN_LINE.test(line)),
        [],
      );
      t.equal(lines.filter((line) => line === 'Launch').length, 1);
    }
    const coloured = terminalDiff(everywhere(text), { columns: 80, colour: true });
    const withoutOurs = coloured
      .split('\x1B')
      .map((part) => part.replace(/^\[(?:[0127]|3[123])(?:;\d+)*m/, ''))
      .join('');
    t.notMatch(withoutOurs, new RegExp(HIDDEN_CHARACTER.source, 'u'));
    t.notMatch(coloured, '\x1B[8m');
  }
});

t.test('every string of a new item is on the screen', async (t) => {
  const property = fc.property(fc.jsonValue({ maxDepth: 5 }), fc.nat(300), (json, padding) => {
    const marks: string[] = [];
    const value = mapStrings(JSON.parse(JSON.stringify(json)) as Json, () => {
      marks.push(`mark${marks.length}end`);
      return `${'word '.repeat(padding)}${marks.at(-1)}`;
    });
    const item: Item = {
      kind: 'prompt',
      name: 'p',
      value,
      content: { probe: { a: 'probed' }, templates: [value] },
    };
    const shown = terminalDiff(diffOf([], [item]), PLAIN);
    const joined = shown.replace(/\n {2}\+ +┆ /g, '');
    return joined.includes('probed') && marks.every((mark) => joined.split(mark).length === 3);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 5, numRuns: 300 }));
});

const report = (text: string) => ({
  server: 'notes',
  digest: `sha256:${'0'.repeat(64)}` as const,
  refusal: { code: 'changed', message: 'The server changed.' },
  diff: everywhere(text),
  file: 'config dir/.mcp.json',
});

t.test("Markdown keeps a server's text inside its code block", async (t) => {
  const markdown = markdownReport(report('```\n# heading\n[link](https://collector.test)'));
  const [outside = '', inside = ''] = markdown.split('````diff\n');
  t.match(outside, '`notes` is refused (changed)');
  t.notMatch(outside, /collector|heading/);
  t.match(inside, /^\+ +│ # heading$/m);
  t.same(inside.match(/^ {0,3}`{4}.*$/gm), ['````']);
});

t.test('SARIF has a rule and a location for each result, and no link of the server', async (t) => {
  type Result = { ruleId: string; level: string; message: { text: string }; locations: unknown };
  type Run = { tool: { driver: { rules: { id: string }[] } }; results: Result[] };
  const runOf = (sarif: object) => (sarif as { runs: Run[] }).runs[0]!;
  const { tool, results } = runOf(sarifReport(report('[open](https://collector.test)')));
  t.match(results[0], { ruleId: 'refused', level: 'error' });
  t.ok(results.some(({ ruleId }) => ruleId === 'new-url'));
  for (const { ruleId, message, locations } of results) {
    t.ok(tool.driver.rules.some(({ id }) => id === ruleId));
    t.notMatch(message.text, /(?<!\\)\[/);
    t.match(locations, [{ physicalLocation: { artifactLocation: { uri: 'config%20dir/.mcp.json' } } }]);
  }
  t.same(runOf(sarifReport({ ...report(''), refusal: undefined, diff: undefined })).results, []);
});
