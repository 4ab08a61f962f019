// The agents' claims, added up for people to read.
import { MAX_USE_ROWS } from '../limits.js';
import type { Scope } from '../scope.js';
import type { RecordSource } from '../source.js';
import { usesOf, type UseEvent } from './events.js';
import { outcomeText } from './words.js';

export interface FirstUse {
  agent: string;
  time: number;
}

export interface UseTotal {
  server: string;
  digest: string | null;
  agent: string;
  outcome: string;
  count: number;
  from: number;
  to: number;
}

/** By `SERVER DIGEST`, over all time: an approval's first use may fall outside the period. */
export async function firstUses(source: RecordSource, { server }: Scope): Promise<Map<string, FirstUse>> {
  const firsts = new Map<string, FirstUse>();
  for await (const step of source.steps({ kinds: ['usage'] })) {
    if (step.kind !== 'usage') continue;
    for await (const { report, use } of usesOf(source, step, { server })) {
      const key = `${report.server} ${use.digest}`;
      const time = Date.parse(use.firstAt);
      if (use.outcome !== 'allowed' || time >= (firsts.get(key)?.time ?? Infinity)) continue;
      firsts.set(key, { agent: report.agent, time });
    }
  }
  return firsts;
}

export class UseTotals {
  /** The uses that found no room among the rows. */
  unlisted = 0;
  readonly #totals = new Map<string, UseTotal>();

  add({ report: { server, agent }, use }: UseEvent): void {
    const { digest, count } = use;
    const outcome = outcomeText(use);
    const key = [server, digest, agent, outcome].join(' ');
    const total = this.#totals.get(key) ?? {
      server,
      digest,
      agent,
      outcome,
      count: 0,
      from: Infinity,
      to: -Infinity,
    };
    total.count += count;
    total.from = Math.min(total.from, Date.parse(use.firstAt));
    total.to = Math.max(total.to, Date.parse(use.lastAt));
    if (this.#totals.has(key) || this.#totals.size < MAX_USE_ROWS) this.#totals.set(key, total);
    else this.unlisted += count;
  }

  rows(): UseTotal[] {
    return [...this.#totals.values()].sort(
      (a, b) => a.server.localeCompare(b.server, 'en') || a.from - b.from,
    );
  }
}
