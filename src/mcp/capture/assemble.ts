// From what was seen on one machine to items that hold on any.
import type { Item, PromptContent } from '../../snapshot/item.js';
import { canonical, type Json } from '../../snapshot/json.js';
import { MAX_TEMPLATES_PER_PROMPT } from '../../snapshot/limits.js';
import type { LiveItem } from '../../snapshot/live.js';
import { readings, type MachineSlot } from '../../snapshot/machine.js';
import { argumentSlotName, toTemplate } from '../../snapshot/slots.js';
import type { Snapshot, Uncaptured } from '../../snapshot/snapshot.js';
import type { Surroundings } from '../target.js';
import { isMarker } from './probes.js';

export type Failures = Map<string, Uncaptured['cause']>;

/** A time zone is not among them, because `UTC` stands in much fixed text: see timezone.ts. */
export const PLAIN_MACHINE_SLOTS: readonly MachineSlot[] = ['cwd', 'home', 'hostname'];

/** Notes the items that two looks at the same server, as the same client, saw differently. */
export function noteUnstable(
  first: readonly LiveItem[],
  second: readonly LiveItem[],
  failures: Failures,
): void {
  const key = (item: LiveItem): string => canonical([item.id, item.arguments ?? null]);
  const earlier = groupBy(first, key);
  for (const item of second) {
    const differs = earlier.get(key(item))?.every(({ pinned }) => pinned !== item.pinned);
    if (differs || (item.arguments && holdsToday(item))) failures.set(item.id, 'unstable');
  }
}

export function assemble(
  seen: readonly LiveItem[],
  failed: ReadonlyMap<string, Uncaptured['cause']>,
  { machine, secrets }: Surroundings,
  slots = PLAIN_MACHINE_SLOTS,
): Pick<Snapshot, 'items' | 'uncaptured'> {
  const ways = readings(machine, slots);
  const failures = new Map(failed);
  const escapedSecrets = secrets.map((secret) => JSON.stringify(secret).slice(1, -1));
  const faultOf = ({ pinned, arguments: given }: LiveItem): Uncaptured['cause'] | undefined => {
    if (pinned === undefined) return 'unrepresentable';
    const text = pinned + JSON.stringify(given ?? {});
    return escapedSecrets.some((secret) => text.includes(secret)) ? 'secret' : undefined;
  };

  const items = [...groupBy(seen, ({ id }) => id)].flatMap(([id, group]): Item[] => {
    const fault = group.map(faultOf).find(Boolean);
    if (fault) failures.set(id, fault);
    const variants = [
      ...new Map(group.filter((item) => !item.arguments).map((item) => [item.pinned, item])).values(),
    ];
    const content = failures.has(id) ? undefined : contentOf(group, ways);
    if (variants.every(({ kind, pinned }) => kind === 'instructions' && pinned === 'null')) return [];
    // A prompt keeps its description without its content, so that the terms can still allow it unpinned.
    const kept = failures.has(id)
      ? variants.filter((item) => item.kind === 'prompt' && !faultOf(item) && failures.get(id) !== 'secret')
      : variants;
    return kept.flatMap((item) =>
      ways.map((values) => ({
        kind: item.kind,
        name: toTemplate(item.name, values) as string,
        value: toTemplate(pinnedValue(item), values),
        ...(content && { content }),
      })),
    );
  });

  const uncaptured = [...failures]
    // An unapproved resource is withheld anyway.
    .filter(([id]) => !id.startsWith('resource:') && !secrets.some((secret) => id.includes(secret)))
    .map(([id, cause]) => ({ id: toTemplate(id, ways[0] ?? new Map()) as string, cause }));
  return { items, uncaptured };
}

function contentOf(group: LiveItem[], ways: Map<string, string>[]): PromptContent | undefined {
  const answers = group.filter((item) => item.arguments);
  const probe = answers[0]?.arguments;
  if (!probe) return undefined;
  const templates = answers.flatMap((answer) => {
    const given = Object.entries(answer.arguments ?? {}).map(
      ([name, value]) => [argumentSlotName(name), value] as const,
    );
    return ways.map((values) =>
      canonical(toTemplate(pinnedValue(answer), new Map([...values, ...given]), isMarker)),
    );
  });
  const distinct = [...new Set(templates)].slice(0, MAX_TEMPLATES_PER_PROMPT).sort();
  return { probe, templates: distinct.map((text) => JSON.parse(text) as Json) };
}

function pinnedValue(item: LiveItem): Json {
  return JSON.parse(item.pinned ?? 'null') as Json;
}

/** Two looks cannot show that a date changes. */
function holdsToday({ pinned = '' }: LiveItem): boolean {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  return [now, local].some((time) => pinned.includes(time.toISOString().slice(0, 10)));
}

function groupBy(items: readonly LiveItem[], keyOf: (item: LiveItem) => string): Map<string, LiveItem[]> {
  const groups = new Map<string, LiveItem[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
