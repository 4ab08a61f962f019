import { NO_ITEMS } from '../../mcp/lists.js';
import type { ItemKind } from '../../snapshot/item.js';
import type { LiveItem } from '../../snapshot/live.js';
import type { Standing, StandingSource } from '../standing.js';
import { MAX_HELD_VIEWS } from './limits.js';
import { hasDrift, refusedOutright, stops, type Judge, type Ruling, type View } from './ruling.js';

/** The metadata that a guard keeps current. Until the first refresh the lists are undefined. */
export interface Shown {
  handshake: readonly LiveItem[];
  tools: readonly LiveItem[] | undefined;
  prompts: readonly LiveItem[] | undefined;
  probed: readonly LiveItem[];
}

const STALE = refusedOutright('stale');

/** Keeps what the server shows and the ruling on it, and judges again only when either side has changed. */
export class Inspector {
  shown: Shown = { handshake: NO_ITEMS, tools: undefined, prompts: undefined, probed: NO_ITEMS };
  /** What the last ruling rests on. */
  standing: Standing | undefined;
  private current = STALE;
  private heldWhenJudged = 0;
  /** Whether `shown` has yet to meet a standing. What was covered when it was seen never halts the server later. */
  private isNews = false;

  constructor(
    private readonly source: StandingSource,
    private readonly judge: Judge,
    /** Uncovered views. Each halts the server, whatever it shows later, until an approval covers it. */
    private readonly held: Set<View>,
    private readonly onRuling: (ruling: Ruling, standing: Standing | undefined) => void,
  ) {}

  ruling(): Ruling {
    const standing = this.source.current();
    // Another session of the same proxy may have met drift.
    if (standing !== this.standing || this.held.size !== this.heldWhenJudged) {
      this.standing = standing;
      this.judgeAgain();
    }
    return this.current;
  }

  /** Whether a refresh could lift a refusal: the server may have moved from a release whose approval ended to one that stands. */
  get mayLookAgain(): boolean {
    return this.held.size === 0 && this.ruling().approval !== undefined;
  }

  /** The ruling that `show` would lead to, were nothing held. */
  preview(shown: Shown): Ruling {
    const current = this.ruling();
    return isSame(shown, this.shown) || !this.standing
      ? current
      : this.judge.judge(this.standing, viewOf(shown));
  }

  show(shown: Shown): void {
    if (isSame(shown, this.shown)) return;
    const textOf = ({ id, arguments: given, pinned }: LiveItem): string =>
      JSON.stringify([id, given, pinned]);
    const seen = new Set(this.shown.probed.map(textOf));
    // After a change of standing the same content is fetched by new probes.
    this.isNews ||=
      !isSame({ ...shown, probed: this.shown.probed }, this.shown) ||
      shown.probed.some((content) => !seen.has(textOf(content)));
    this.shown = shown;
    this.standing = this.source.current();
    this.judgeAgain();
  }

  /** The ruling with further items, which are on their way to the client and are not refreshed. */
  assess(items: readonly LiveItem[], listed: readonly ItemKind[] = []): Ruling {
    const current = this.ruling();
    if (!this.standing || (listed.length === 0 && items.every((item) => current.coverage?.contains(item))))
      return current;
    const view = viewOf(this.shown, items, listed);
    const ruling = this.judge.judge(this.standing, view);
    if (this.holdIfHalting(ruling, view)) this.judgeAgain();
    else if (hasDrift(ruling) && !stops(current)) this.onRuling(ruling, this.standing);
    return stops(this.current) ? this.current : ruling;
  }

  /** The part of a failed refresh that did arrive. It can halt the server, but allows nothing. */
  glimpse(arrived: readonly LiveItem[]): void {
    const items = arrived.filter((item) => !item.arguments);
    const view = { items, probed: arrived.filter((item) => item.arguments), listed: [] };
    const standing = this.source.current();
    if (standing) this.holdIfHalting(this.judge.judge(standing, view), view);
  }

  private judgeAgain(): void {
    const { standing } = this;
    if (standing) {
      for (const view of this.held)
        if (this.judge.judge(standing, view).code === undefined) this.held.delete(view);
      const view = viewOf(this.shown);
      const ruling = this.judge.judge(standing, view);
      const [earlier] = this.held;
      if (this.isNews) this.holdIfHalting(ruling, view);
      this.isNews = false;
      this.current = earlier && !ruling.observing ? this.judge.judge(standing, earlier) : ruling;
    } else {
      this.current = STALE;
    }
    this.heldWhenJudged = this.held.size;
    this.onRuling(this.current, standing);
  }

  private holdIfHalting(ruling: Ruling, view: View): boolean {
    if (!stops(ruling) || !hasDrift(ruling)) return false;
    // The content that was seen must be covered too, whichever probe a later approval signs.
    const items = [...new Set([...view.items, ...ruling.uncovered])];
    const isKnown = [...this.held].some((earlier) => {
      const known = new Set(earlier.items);
      return items.every((item) => known.has(item));
    });
    if (!isKnown && this.held.size < MAX_HELD_VIEWS) this.held.add({ ...view, items });
    return true;
  }
}

function isSame(a: Shown, b: Shown): boolean {
  return (
    a.handshake === b.handshake &&
    a.tools === b.tools &&
    a.prompts === b.prompts &&
    a.probed.length === b.probed.length &&
    a.probed.every((content, index) => content === b.probed[index])
  );
}

function viewOf(
  { handshake, tools, prompts, probed }: Shown,
  more = NO_ITEMS,
  listed: readonly ItemKind[] = [],
): View {
  return {
    items: [...handshake, ...(tools ?? []), ...(prompts ?? []), ...more],
    probed,
    listed: tools ? ['tool', 'prompt', ...listed] : listed,
  };
}
