import { itemId, type Item, type ItemKind } from './item.js';
import { canonical, type Json } from './json.js';
import type { LiveItem, PromptArguments } from './live.js';
import { argumentSlotName, fill, type SlotValues } from './slots.js';
import type { Snapshot } from './snapshot.js';
import type { Terms } from './terms.js';

/** What one snapshot, under one set of terms, pins on this machine. Ids here have their slots filled. */
export class Coverage {
  private readonly variants = new Map<string, Item[]>();
  private readonly idsByKind: Partial<Record<ItemKind, string[]>> = {};
  private readonly excluded: Set<string>;
  private readonly answers = new WeakMap<LiveItem, boolean>();

  constructor(
    readonly snapshot: Snapshot,
    readonly terms: Terms,
    private readonly machine: SlotValues,
  ) {
    for (const item of snapshot.items) {
      const id = this.liveId(itemId(item));
      const earlier = this.variants.get(id);
      if (earlier) earlier.push(item);
      else this.variants.set(id, [item]);
    }
    const unpinnedPrompts = [...this.variants]
      .filter(([, items]) => items.every(({ kind, content }) => kind === 'prompt' && !content))
      .map(([id]) => id);
    const uncaptured = [...snapshot.uncaptured.map(({ id }) => this.liveId(id)), ...unpinnedPrompts];
    this.excluded = new Set([
      ...uncaptured.filter((id) => !(this.unpinsContent(id) && this.variants.has(id))),
      ...terms.exclude.map((id) => this.liveId(id)),
    ]);
  }

  /** Ids that are hidden and refused: those that the terms name, and those that could not be captured. */
  get exclusions(): ReadonlySet<string> {
    return this.excluded;
  }

  names(id: string): boolean {
    return this.variants.has(id);
  }

  idsOf(kind: ItemKind): readonly string[] {
    return (this.idsByKind[kind] ??= [...this.variants]
      .filter(([, items]) => items[0]?.kind === kind)
      .map(([id]) => id));
  }

  unpinsContent(id: string): boolean {
    return id.startsWith('prompt:') && this.terms.allow.includes(id);
  }

  /** The signed probe, for a prompt whose content is pinned. */
  probeOf(id: string): PromptArguments | undefined {
    return this.unpinsContent(id)
      ? undefined
      : this.variants.get(id)?.find(({ content }) => content)?.content?.probe;
  }

  contains(item: LiveItem): boolean {
    let answer = this.answers.get(item);
    if (answer === undefined) this.answers.set(item, (answer = this.search(item)));
    return answer;
  }

  /** This snapshot, with the items of those ids taken from `fresh` instead. */
  amended(ids: ReadonlySet<string>, fresh: Pick<Snapshot, 'items' | 'uncaptured'>): Snapshot {
    const merge = <T>(kept: T[], taken: T[], idOf: (entry: T) => string): T[] => [
      ...kept.filter((entry) => !ids.has(this.liveId(idOf(entry)))),
      ...taken.filter((entry) => ids.has(this.liveId(idOf(entry)))),
    ];
    return {
      ...this.snapshot,
      items: merge(this.snapshot.items, fresh.items, itemId),
      uncaptured: merge(this.snapshot.uncaptured, fresh.uncaptured, ({ id }) => id),
    };
  }

  liveId(template: string): string {
    return template.includes('⟦')
      ? ((fill(template, this.machine) as string | undefined) ?? template)
      : template;
  }

  private search({ id, kind, pinned, arguments: given }: LiveItem): boolean {
    const variants = this.variants.get(id);
    if (!variants) return kind === 'instructions' && pinned === 'null';
    if (!given) return variants.some(({ value }) => fillsTo(value, this.machine, pinned));
    if (this.unpinsContent(id)) return true;
    const callers = new Map(Object.entries(given).map(([name, value]) => [argumentSlotName(name), value]));
    const values = { get: (name: string) => callers.get(name) ?? this.machine.get(name) };
    return variants.some(({ content }) =>
      content?.templates.some((template) => fillsTo(template, values, pinned)),
    );
  }
}

function fillsTo(template: Json, values: SlotValues, text: string | undefined): boolean {
  const filled = fill(template, values);
  try {
    return filled !== undefined && canonical(filled) === text;
  } catch {
    // A caller's argument held a lone surrogate.
    return false;
  }
}
