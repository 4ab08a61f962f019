import { mergeLabels, type Label } from './labels/label.js';
import type { Labeller } from './labels/labeller.js';
import type { Change, Edit, FieldEdit } from './model.js';
import { fieldName } from './names.js';
import type { Pair } from './pairs.js';
import { RowWriter } from './rows.js';

/** One edit and every pair to which it was made. */
interface Shared {
  edit: FieldEdit;
  /** Set once two of the pairs started from different texts. */
  affix?: Affix;
  labels: Label[];
  pairs: Pair[];
  members: number[];
}

interface Affix {
  side: NonNullable<Edit['affix']>;
  text: string;
}

/** Equal edits are shown once, and edits that were made to the same items are shown together. */
export function groupChanges(pairs: Pair[], labeller: Labeller): Change[] {
  const writer = new RowWriter();
  const editOf = ({ edit, affix, labels }: Pick<Shared, 'edit' | 'affix' | 'labels'>): Edit => ({
    field: fieldName(edit.path),
    affix: affix?.side,
    rows: writer.rowsOf(affix ? { path: edit.path, after: affix.text } : edit),
    labels: mergeLabels(labels),
  });

  const changed = new Map<string, Change>();
  const changedPairs = pairs.filter(({ type }) => type === 'changed');
  for (const shared of shareEdits(changedPairs, labeller)) {
    const key = shared.members.join();
    const subjects = shared.pairs.map(({ subject }) => subject);
    const change = changed.get(key) ?? { type: 'changed', subjects, labels: [], edits: [] };
    change.edits.push(editOf(shared));
    changed.set(key, change);
  }
  const added = pairs
    .filter(({ type }) => type === 'added')
    .map((pair): Change => ({
      type: 'added',
      subjects: [pair.subject],
      labels: labeller.ofNewItem(pair),
      edits: pair.edits.map((edit) => editOf({ edit, labels: labeller.ofEdit(pair, edit) })),
    }));
  const removed = pairs.filter(({ type }) => type === 'removed').map(({ subject }) => subject);
  const removal: Change = { type: 'removed', subjects: removed, labels: [], edits: [] };
  return [...changed.values(), ...added, ...(removed.length > 0 ? [removal] : [])];
}

function shareEdits(pairs: Pair[], labeller: Labeller): Iterable<Shared> {
  const byKey = new Map<string, Shared>();
  pairs.forEach((pair, index) => {
    for (const edit of pair.edits) {
      const affix = affixOf(edit);
      const key = JSON.stringify([pair.after?.kind, affix ? [edit.path, affix] : edit]);
      const shared = byKey.get(key) ?? { edit, labels: [], pairs: [], members: [] };
      if (affix && edit.before !== shared.edit.before) shared.affix = affix;
      if (shared.pairs.length === 0 || shared.affix) shared.labels.push(...labeller.ofEdit(pair, edit));
      shared.pairs.push(pair);
      shared.members.push(index);
      byKey.set(key, shared);
    }
  });
  return byKey.values();
}

/** Only words put at an end are shown without their text: in the middle, the place decides what they mean. */
function affixOf({ before, after }: FieldEdit): Affix | undefined {
  if (typeof before !== 'string' || typeof after !== 'string') return undefined;
  const [head, tail] = [after.slice(0, after.length - before.length), after.slice(before.length)];
  if (after.startsWith(before) && /^\s/.test(tail)) return { side: 'appended', text: tail };
  if (after.endsWith(before) && /\s/.test(head.slice(-1))) return { side: 'prepended', text: head };
  return undefined;
}
