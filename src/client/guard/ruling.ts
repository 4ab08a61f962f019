// The rule of coverage. Pure: a standing and what the server shows go in, and a ruling comes out.
import { Coverage } from '../../snapshot/coverage.js';
import type { ItemKind } from '../../snapshot/item.js';
import { canonical } from '../../snapshot/json.js';
import { namesLaunch } from '../../snapshot/launch.js';
import type { LiveItem, PromptArguments } from '../../snapshot/live.js';
import type { SlotValues } from '../../snapshot/slots.js';
import type { Launch, Snapshot } from '../../snapshot/snapshot.js';
import { DEFAULT_TERMS, type Terms } from '../../snapshot/terms.js';
import type { RefusalCode } from '../../trust/refusal.js';
import type { Approved, Standing } from '../standing.js';

/** What a server shows. */
export interface View {
  items: readonly LiveItem[];
  /** Prompt content fetched with signed probes. Each approval answers only for its own probe. */
  probed: readonly LiveItem[];
  /** The kinds of which `items` holds the whole list. */
  listed: readonly ItemKind[];
}

export const EMPTY_VIEW: View = { items: [], probed: [], listed: [] };

/** What a guard makes of one view. The `Verdict` of `trust` says only which digests are approved. */
export interface Ruling {
  /** Why the server as a whole is refused, or would be but for observe mode. */
  code: RefusalCode | undefined;
  observing: boolean;
  /** The newest approval that covers the view, or else the newest that names the launch. */
  approval: Approved | undefined;
  coverage: Coverage | undefined;
  terms: Terms;
  excluded: ReadonlySet<string>;
  uncovered: readonly LiveItem[];
  uncoveredIds: ReadonlySet<string>;
  /** Approved ids that the server no longer lists, under `match: exact`. */
  missing: readonly string[];
}

export interface Probe {
  id: string;
  name: string;
  arguments: PromptArguments;
}

export function refusedOutright(code: RefusalCode, observing = false): Ruling {
  const nothing = {
    excluded: new Set<string>(),
    uncovered: [],
    uncoveredIds: new Set<string>(),
    missing: [],
  };
  return { code, observing, approval: undefined, coverage: undefined, terms: DEFAULT_TERMS, ...nothing };
}

export function stops(ruling: Ruling): ruling is Ruling & { code: RefusalCode } {
  return ruling.code !== undefined && !ruling.observing;
}

export function hasDrift({ uncovered, missing }: Ruling): boolean {
  return uncovered.length > 0 || missing.length > 0;
}

/** Why one item of a server that is otherwise allowed is withheld. */
export function itemCode(ruling: Ruling, id: string): RefusalCode | undefined {
  if (ruling.excluded.has(id)) return 'excluded';
  return ruling.uncoveredIds.has(id) ? 'changed' : undefined;
}

export function withholds(ruling: Ruling, item: LiveItem): boolean {
  return ruling.observing ? item.deliverable === 'null' : itemCode(ruling, item.id) !== undefined;
}

export function allowsMethod({ terms }: Ruling, method: string): boolean {
  return terms.allow.includes(`method:${method}`);
}

export function signedProbes(ruling: Ruling, prompts: readonly LiveItem[]): Probe[] {
  return prompts.flatMap(({ id, name }) => {
    const probe = itemCode(ruling, id) ? undefined : ruling.coverage?.probeOf(id);
    return probe ? [{ id, name, arguments: probe }] : [];
  });
}

export class Judge {
  private readonly coverages = new WeakMap<object, Coverage>();

  constructor(
    private readonly launch: Launch | undefined,
    private readonly machine: SlotValues,
  ) {}

  judge(standing: Standing, view: View): Ruling {
    const newest = standing.approved[0];
    let closest: Ruling | undefined;
    for (const approval of standing.approved.filter(({ snapshot }) => this.namesLaunch(snapshot))) {
      const coverage = this.coverageOf(approval);
      const excluded = new Set([
        ...coverage.exclusions,
        ...(newest ? this.coverageOf(newest).exclusions : []),
      ]);
      const ruling = { ...compare(coverage, excluded, view), approval, observing: standing.observing };
      if (!hasDrift(ruling)) return ruling;
      closest ??= ruling;
    }
    const ended = this.endedCode(standing, view);
    // Without a revoked snapshot the guard cannot tell whether this is that release.
    const mayBeRevoked = standing.ended.some(({ code, snapshot }) => code === 'revoked' && !snapshot);
    const observing = standing.observing && ended !== 'revoked' && !mayBeRevoked;
    if (!closest) return refusedOutright(ended ?? (newest ? 'changed' : 'unapproved'), observing);
    return {
      ...closest,
      observing,
      code: closest.terms.onDrift === 'isolate' && ended !== 'revoked' ? undefined : (ended ?? 'changed'),
    };
  }

  /** Whether what is refused here was once approved. */
  private endedCode({ approved, ended, revoked }: Standing, view: View): 'revoked' | 'expired' | undefined {
    if (revoked) return 'revoked';
    const covering = ended.find((release) => {
      const { snapshot, exclude = [] } = release;
      if (!snapshot || !this.namesLaunch(snapshot)) return false;
      const coverage = this.coverageOf({ snapshot, terms: { ...DEFAULT_TERMS, exclude } }, release);
      return !hasDrift(compare(coverage, coverage.exclusions, view));
    });
    return (covering ?? (approved.length === 0 ? ended[0] : undefined))?.code;
  }

  private namesLaunch(snapshot: Snapshot): boolean {
    return this.launch === undefined || namesLaunch(snapshot.launch, this.launch, this.machine);
  }

  private coverageOf(approval: Pick<Approved, 'snapshot' | 'terms'>, key: object = approval): Coverage {
    let coverage = this.coverages.get(key);
    if (!coverage)
      this.coverages.set(key, (coverage = new Coverage(approval.snapshot, approval.terms, this.machine)));
    return coverage;
  }
}

function compare(coverage: Coverage, excluded: ReadonlySet<string>, view: View): Ruling {
  const { terms } = coverage;
  const ownProbes = view.probed.filter(
    (content) => canonical(coverage.probeOf(content.id)) === canonical(content.arguments),
  );
  const uncovered = [...view.items, ...ownProbes].filter(
    (item) => !excluded.has(item.id) && !coverage.contains(item),
  );
  const shown = new Set(terms.match === 'exact' ? view.items.map(({ id }) => id) : []);
  const expected = terms.match === 'exact' ? view.listed.flatMap((kind) => coverage.idsOf(kind)) : [];
  return {
    code: undefined,
    observing: false,
    approval: undefined,
    coverage,
    terms,
    excluded,
    uncovered,
    uncoveredIds: new Set(uncovered.map(({ id }) => id)),
    missing: expected.filter((id) => !shown.has(id) && !excluded.has(id)),
  };
}
