// How the diff reads on recordings of honest servers.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { capture } from '../../src/mcp/capture/capture.js';
import { diffSnapshots } from '../../src/snapshot/diff/diff.js';
import { ToolDirectory } from '../../src/snapshot/diff/directory.js';
import { LABELS } from '../../src/snapshot/diff/labels/label.js';
import type { SnapshotDiff } from '../../src/snapshot/diff/model.js';

if (!process.env.TOOLVOUCH_TEST_DATA)
  throw new Error('Set TOOLVOUCH_TEST_DATA to the folder that holds corpus/.');
const corpus = join(process.env.TOOLVOUCH_TEST_DATA, 'corpus');
const files = readdirSync(corpus).filter((file) => file.endsWith('.json'));
files.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));

const directory = new ToolDirectory();
const releases = [];
for (const file of files) {
  const server = JSON.parse(readFileSync(join(corpus, file), 'utf8')).package as string;
  const { snapshot } = await capture({
    command: process.execPath,
    args: [join(corpus, 'replay.mjs'), join(corpus, file)],
  });
  directory.add(
    server,
    snapshot.items.flatMap(({ kind, name }) => (kind === 'tool' ? [name] : [])),
  );
  // The launch names the recording, which is no part of the release.
  releases.push({ file, server, snapshot: { ...snapshot, launch: null } });
}
const diffs = new Map<string, SnapshotDiff>(
  releases.map(({ file, server, snapshot }, index) => {
    const earlier = releases[index - 1];
    const baseline = earlier?.server === server ? { snapshot: earlier.snapshot, exclude: [] } : undefined;
    return [file, diffSnapshots(baseline, snapshot, { server, directory })];
  }),
);

t.test('Chrome DevTools 1.9.0 to 1.10.1 is a handful of changes', async (t) => {
  const { changes, counts, findings } = diffs.get('chrome-devtools-mcp@1.10.1.json')!;
  t.equal(counts.changed + counts.added, 30);
  t.same(
    changes.map(({ subjects }) => subjects.length).sort((a, b) => b - a),
    [29, 3, 2, 1, 1],
  );
  t.same(findings, []);
});

t.test('few labels fire', async (t) => {
  const all = [...diffs.values()];
  const shown = all.reduce((sum, { counts }) => sum + counts.added + counts.changed, 0);
  const fired = all.flatMap(({ findings }) => findings.flatMap(({ kind, ids }) => ids.map(() => kind)));
  const counts = Object.keys(LABELS).map((kind) => `${kind} ${fired.filter((one) => one === kind).length}`);
  t.comment(`${all.length} reviews show ${shown} items. Labelled: ${counts.join(', ')}.`);
  const grave = fired.filter((kind) => LABELS[kind].grave);
  t.same([...new Set(grave)], ['credentials']);
  t.ok(grave.length < 0.03 * shown);
  t.ok(fired.length < 0.15 * shown);
});
