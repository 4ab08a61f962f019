import { itemId, type Item } from '../item.js';
import { isObject, type JsonObject } from '../json.js';
import type { Launch, Snapshot } from '../snapshot.js';
import { compareFields } from './fields.js';
import { MAX_EDITS, MAX_EDITS_PER_ITEM, MAX_VARIANTS_COMPARED } from './limits.js';
import type { Change, FieldEdit, Subject } from './model.js';
import { LAUNCH_ID, launchLine } from './names.js';

/** The last approval: its snapshot, and the items of it that its terms excluded. */
export interface Baseline {
  snapshot: Snapshot;
  exclude: readonly string[];
}

/** One variant of an item, or the launch, set against what it replaces. */
export interface Pair {
  type: Change['type'];
  subject: Subject;
  after?: Item;
  edits: FieldEdit[];
}

export function pairLaunches(before: Launch | null, after: Launch | null): Pair[] {
  const documentOf = (launch: Launch | null): JsonObject => ({
    value: launch ? { ['url' in launch ? 'url' : 'command']: launchLine(launch) } : {},
  });
  const edits = compareFields(documentOf(before), documentOf(after), MAX_EDITS_PER_ITEM);
  const type = before ? (after ? 'changed' : 'removed') : 'added';
  return edits.length === 0 ? [] : [{ type, subject: { id: LAUNCH_ID }, edits }];
}

export function pairItems(baseline: Baseline | undefined, items: Item[]): Pair[] {
  // Nobody approved an excluded item, so it is new however long it has been there.
  const excluded = new Set(
    baseline && [...baseline.exclude, ...baseline.snapshot.uncaptured.map(({ id }) => id)],
  );
  const old = variantsById((baseline?.snapshot.items ?? []).filter((item) => !excluded.has(itemId(item))));
  const now = variantsById(items);
  const maxEdits = Math.min(MAX_EDITS_PER_ITEM, MAX_EDITS / items.length);
  return [...new Set([...now.keys(), ...old.keys()])].flatMap((id) =>
    pairVariants(id, old.get(id) ?? [], now.get(id) ?? [], excluded.has(id), maxEdits),
  );
}

interface Variant {
  item: Item;
  text: string;
}

function variantsById(items: Item[]): Map<string, Variant[]> {
  const variants = new Map<string, Variant[]>();
  for (const item of items) {
    const list = variants.get(itemId(item)) ?? [];
    list.push({ item, text: JSON.stringify(item) });
    variants.set(itemId(item), list);
  }
  return variants;
}

function pairVariants(
  id: string,
  old: Variant[],
  now: Variant[],
  wasExcluded: boolean,
  maxEdits: number,
): Pair[] {
  const [oldTexts, newTexts] = [new Set(old.map(({ text }) => text)), new Set(now.map(({ text }) => text))];
  const gone = old.filter(({ text }) => !newTexts.has(text));
  const kept = old.filter(({ text }) => newTexts.has(text));
  const pairs: Pair[] = [];
  now.forEach((variant, index) => {
    if (oldTexts.has(variant.text)) return;
    const replaced = closest(gone, variant, maxEdits);
    if (replaced) gone.splice(gone.indexOf(replaced.base), 1);
    const match =
      replaced ??
      closest(kept.slice(0, MAX_VARIANTS_COMPARED).filter(isNoLargerThan(variant)), variant, maxEdits);
    if (match?.edits.length === 0) return;
    const notes = [
      now.length > 1 && `variant ${index + 1} of ${now.length}`,
      match && !replaced && 'new, beside an approved variant that stays',
      wasExcluded && 'excluded from the last approval',
    ].filter((note) => typeof note === 'string');
    pairs.push({
      type: match ? 'changed' : 'added',
      subject: notes.length > 0 ? { id, note: notes.join('; ') } : { id },
      after: variant.item,
      edits: match?.edits ?? wholeItem(variant.item, maxEdits),
    });
  });
  if (gone.length === 0) return pairs;
  const subject = now.length > 0 ? { id, note: `${gone.length} of ${old.length} variants` } : { id };
  return [...pairs, { type: 'removed', subject, edits: [] }];
}

/** A variant that stays can be the base of many others, which must not each repeat a huge one. */
function isNoLargerThan(variant: Variant): (other: Variant) => boolean {
  return ({ text }) => text.length <= 2 * variant.text.length;
}

function closest(
  candidates: Variant[],
  variant: Variant,
  maxEdits: number,
): { base: Variant; edits: FieldEdit[] } | undefined {
  const comparable = candidates.slice(0, MAX_VARIANTS_COMPARED).filter(isNoLargerThan(variant));
  return (comparable.length > 0 ? comparable : candidates.slice(0, 1))
    .map((base) => ({
      base,
      edits: compareFields(documentOf(base.item), documentOf(variant.item), maxEdits),
    }))
    .sort((a, b) => a.edits.length - b.edits.length)[0];
}

function documentOf({ value, content }: Item): JsonObject {
  return content ? { value, content: { ...content } } : { value };
}

/** A new item, field by field. Its heading already gives its name. */
function wholeItem({ name, value, content }: Item, maxEdits: number): FieldEdit[] {
  const isNamed = isObject(value) && value.name === name;
  const hasMore = isObject(value) && Object.keys(value).length > (isNamed ? 1 : 0);
  const fields = compareFields(hasMore ? { value: isNamed ? { name } : {} } : {}, { value }, maxEdits).map(
    ({ path, after }) => ({ path, after }),
  );
  if (content === undefined) return fields;
  if (content.templates.length > maxEdits) return [...fields, { path: ['content'], after: { ...content } }];
  return [
    ...fields,
    { path: ['content', 'probe'], after: content.probe },
    ...content.templates.map((after, index) => ({ path: ['content', 'templates', index], after })),
  ];
}
