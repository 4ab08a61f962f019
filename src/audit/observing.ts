// When the signed policy told guards to let refusals through.
import { matchesPattern } from '../trust/names.js';
import { overlaps, type Scope } from './scope.js';
import type { Step } from './step.js';

/** Times are in milliseconds. */
export interface ObservePeriod {
  /** A pattern. */
  servers: string;
  policyVersion: number;
  from: number;
  until: number;
}

export class ObservePeriods {
  readonly #periods: ObservePeriod[] = [];
  #current: ObservePeriod[] = [];

  constructor(private readonly scope: Scope) {}

  take({ kind, policy, loggedAt }: Step): void {
    if (kind !== 'policy') return;
    const from = loggedAt.getTime();
    for (const period of this.#current) period.until = Math.min(period.until, from);
    this.#current = policy.observe
      .map(({ servers, until }) => ({
        servers,
        policyVersion: policy.version,
        from,
        until: Date.parse(until),
      }))
      .filter(({ until }) => until > from);
    this.#periods.push(...this.#current);
  }

  finish(): ObservePeriod[] {
    const { server } = this.scope;
    return this.#periods.filter(
      ({ servers, from, until }) =>
        overlaps(this.scope, from, until) && (!server || matchesPattern(servers, server)),
    );
  }
}
