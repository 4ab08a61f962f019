import { itemId } from '../item.js';
import type { Json } from '../json.js';
import { isMachineSlot } from '../machine.js';
import { slotNames } from '../slots.js';
import type { Snapshot } from '../snapshot.js';
import { groupChanges } from './groups.js';
import { LABEL_KINDS, labelsOf, type LabelKind } from './labels/label.js';
import { Labeller, type OtherServers } from './labels/labeller.js';
import { unpinnedLaunch } from './labels/launch.js';
import type { Change, Finding, SnapshotDiff } from './model.js';
import { LAUNCH_ID, launchLine } from './names.js';
import { pairItems, pairLaunches, type Baseline } from './pairs.js';

/** All that approving `snapshot` would allow beyond the baseline, and all that it would drop. */
export function diffSnapshots(
  baseline: Baseline | undefined,
  snapshot: Snapshot,
  others?: OtherServers,
): SnapshotDiff {
  const itemPairs = pairItems(baseline, snapshot.items);
  const pairs = [...pairLaunches(baseline?.snapshot.launch ?? null, snapshot.launch), ...itemPairs];
  const changes = gravestFirst(groupChanges(pairs, new Labeller(baseline, snapshot, others)));

  const present = new Set(snapshot.items.map(itemId));
  const touched = new Set(itemPairs.map(({ subject }) => subject.id));
  const added = new Set(itemPairs.filter(({ type }) => type === 'added').map(({ subject }) => subject.id));
  const removed = [...touched].filter((id) => !present.has(id)).length;
  const unchanged = [...present].filter((id) => !touched.has(id));
  return {
    baseline: baseline !== undefined,
    launch: snapshot.launch && launchLine(snapshot.launch),
    changes,
    unchanged,
    uncaptured: snapshot.uncaptured,
    slots: machineSlots(snapshot),
    findings: findingsOf(changes, snapshot),
    counts: {
      added: added.size,
      changed: touched.size - added.size - removed,
      removed,
      unchanged: unchanged.length,
    },
  };
}

function gravestFirst(changes: Change[]): Change[] {
  const rank = (change: Change): number =>
    labelsOf(change).reduce(
      (least, { kind }) => Math.min(least, LABEL_KINDS.indexOf(kind)),
      LABEL_KINDS.length,
    );
  return changes
    .map((change) => ({ change, rank: rank(change) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ change }) => change);
}

function findingsOf(changes: Change[], { launch }: Snapshot): Finding[] {
  const ids = new Map<LabelKind, Set<string>>(LABEL_KINDS.map((kind) => [kind, new Set()]));
  // An unpinned launch can run new code under an old line, so it counts even when it did not change.
  if (unpinnedLaunch(launch) !== undefined) ids.get('unpinned-launch')?.add(LAUNCH_ID);
  for (const change of changes) {
    for (const kind of new Set(labelsOf(change).map((label) => label.kind))) {
      for (const { id } of change.subjects) ids.get(kind)?.add(id);
    }
  }
  return [...ids].filter(([, found]) => found.size > 0).map(([kind, found]) => ({ kind, ids: [...found] }));
}

function machineSlots({ launch, items }: Snapshot): SnapshotDiff['slots'] {
  const ids = new Map<string, Set<string>>();
  const note = (id: string, value: unknown): void => {
    // Slots are rare, and one search of the JSON is far quicker than a walk.
    const text = JSON.stringify(value);
    for (const name of text.includes('⟦') ? slotNames(JSON.parse(text) as Json) : []) {
      if (id === LAUNCH_ID || isMachineSlot(name))
        ids.set(name, (ids.get(name) ?? new Set<string>()).add(id));
    }
  };
  note(LAUNCH_ID, launch);
  for (const item of items) note(itemId(item), item);
  return [...ids].map(([name, found]) => ({ name, ids: [...found] }));
}
