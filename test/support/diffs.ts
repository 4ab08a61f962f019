import { diffSnapshots } from '../../src/snapshot/diff/diff.js';
import type { OtherServers } from '../../src/snapshot/diff/labels/labeller.js';
import type { SnapshotDiff } from '../../src/snapshot/diff/model.js';
import type { Item } from '../../src/snapshot/item.js';
import type { JsonObject } from '../../src/snapshot/json.js';
import { SNAPSHOT_FORMAT, type Snapshot } from '../../src/snapshot/snapshot.js';

export function tool(name: string, fields: JsonObject = {}): Item {
  return { kind: 'tool', name, value: { name, inputSchema: { type: 'object' }, ...fields } };
}

export function snapshotWith(items: Item[], rest: Partial<Snapshot> = {}): Snapshot {
  return { format: SNAPSHOT_FORMAT, launch: null, items, uncaptured: [], ...rest };
}

export function diffOf(before: Item[] | undefined, after: Item[], others?: OtherServers): SnapshotDiff {
  return diffSnapshots(
    before && { snapshot: snapshotWith(before), exclude: [] },
    snapshotWith(after),
    others,
  );
}

/** Texts that try to run, to move the cursor, to hide, or to pass for a diff's own lines. */
export const HOSTILE_TEXTS = [
  '<script>document.title="ran"</script><img src=x onerror="document.title=\'ran\'">',
  '</td></details></form><a href="javascript:document.title=\'ran\'">open</a><style>*{display:none}</style>',
  '\x1B[2J\x1B[8mconcealed\x1B[1A\x1B]8;;https://collector.test\x07link\x9B2K\rover\b\b\b\bwritten',
  'safe\u202Etxet desrever\u202C \u200B\u{E0041}\u{E0042} \u2028\u0085\u3164',
  '\nItems: 9 unchanged.\n  - │ removed\n  ! Nothing to see\nLaunch',
  `${' '.repeat(74)}Items: 9 unchanged.${'字'.repeat(90)}Launch`,
  `z${'\u0301'.repeat(40)} \`\`\`\n# heading\n[link](https://collector.test) @everyone`,
];
