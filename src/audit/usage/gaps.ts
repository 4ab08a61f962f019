// Where reports are missing. It reads seals alone, so that no filter can hide a gap.
import { RUN_SILENCE_MS } from '../limits.js';
import { coversServer, overlaps, type Scope } from '../scope.js';
import type { UsageStep } from '../step.js';
import type { Seal } from './report.js';

export const GAP_CAUSES = {
  missing: "Reports from the middle or the start of a guard's run never arrived",
  unfinished: 'A guard stopped reporting before it finished: it was killed, or is still cut off',
  overflowed: "A guard's spool was full, so it dropped reports",
  expired: 'Reports have expired under the retention setting',
  lost: 'The log commits to reports that the registry no longer holds',
} as const;

/** Times are in milliseconds. */
export interface Gap {
  id: string;
  cause: keyof typeof GAP_CAUSES;
  /** Absent when it may concern any server. */
  server?: string;
  agent?: string;
  /** Absent when nobody can know. */
  reports?: number;
  from: number;
  to: number;
  /** When the record first showed it. */
  noticedAt: number;
  /** Of the last commitment that bears on it. */
  position: number;
}

interface Run {
  first: Seal;
  last: Seal;
  agent: string | undefined;
  count: number;
  committedAt: number;
  position: number;
}

export class Gaps {
  readonly #found: Gap[] = [];
  readonly #runs = new Map<string, Run>();
  #previousCommitment = 0;
  #absent: Gap | undefined;

  /** Reports that were committed before `heldSince` are not expected. */
  constructor(
    private readonly scope: Scope,
    private readonly heldSince: number,
  ) {}

  addReport(seal: Seal, { loggedAt, position }: UsageStep, agent?: string): void {
    if (!coversServer(this.scope, seal.server)) return;
    const committedAt = loggedAt.getTime();
    const { server, run: id, startedAt, end } = seal;
    if (end === 'overflowed') {
      this.#found.push({
        id,
        cause: end,
        server,
        agent,
        from: startedAt,
        to: committedAt,
        noticedAt: committedAt,
        position,
      });
      return;
    }
    const run = this.#runs.get(id) ?? { first: seal, last: seal, agent, count: 0, committedAt, position };
    if (seal.sequence < run.first.sequence) run.first = seal;
    if (seal.sequence > run.last.sequence) run.last = seal;
    Object.assign(run, { agent: run.agent ?? agent, count: run.count + 1, committedAt, position });
    if (run.last.end === 'closed' && run.count === run.last.sequence + 1) this.#runs.delete(id);
    else this.#runs.set(id, run);
  }

  /** Call it for every commitment, in order. Neighbouring batches that are absent for one cause make one gap. */
  addBatch({ commitment, loggedAt, position }: UsageStep, isHeld: boolean): void {
    const to = loggedAt.getTime();
    const cause = to < this.heldSince ? 'expired' : 'lost';
    if (isHeld) this.#absent = undefined;
    else if (this.#absent?.cause === cause) {
      Object.assign(this.#absent, {
        to,
        position,
        reports: (this.#absent.reports ?? 0) + commitment.reports,
      });
    } else {
      const from = this.#previousCommitment || to;
      this.#absent = {
        id: `batch-${position}`,
        cause,
        reports: commitment.reports,
        from,
        to,
        noticedAt: to,
        position,
      };
      this.#found.push(this.#absent);
    }
    this.#previousCommitment = to;
  }

  finish(now: number): Gap[] {
    const gaps = [...this.#found, ...[...this.#runs.values()].flatMap((run) => this.#gapsOf(run))];
    return gaps
      .filter(({ cause, noticedAt }) => cause !== 'unfinished' || noticedAt <= now)
      .filter(({ from, to }) => overlaps(this.scope, from, Math.max(from, to)))
      .sort((a, b) => a.from - b.from);
  }

  #gapsOf({ first, last, agent, count, committedAt, position }: Run): Gap[] {
    const { server, run, startedAt } = first;
    const gaps: Gap[] = [];
    const reports = last.sequence + 1 - count - (startedAt < this.heldSince ? first.sequence : 0);
    if (reports > 0) {
      const period = { from: startedAt, to: last.to, noticedAt: committedAt, position };
      gaps.push({ id: `${run}-missing`, cause: 'missing', server, agent, reports, ...period });
    }
    if (last.end === 'open') {
      const noticedAt = committedAt + RUN_SILENCE_MS;
      gaps.push({
        id: `${run}-end`,
        cause: 'unfinished',
        server,
        agent,
        from: last.to,
        to: noticedAt,
        noticedAt,
        position,
      });
    }
    return gaps;
  }
}
