// What was approved during a period, each moment under the policy then in force.
import type { Digest } from '../snapshot/snapshot.js';
import type { Terms } from '../snapshot/terms.js';
import type { Policy } from '../trust/policy.js';
import type { Quorum } from '../trust/quorum.js';
import { Ledger, type LedgerApproval } from './ledger.js';
import { coversServer, standingScope, type Scope } from './scope.js';
import type { Step } from './step.js';

/** One quorum, for as long as it held in the period. Times are in milliseconds. */
export interface ApprovedPeriod {
  server: string;
  digest: Digest;
  terms: Terms;
  approvers: string[];
  needed: number;
  policyVersion: number;
  /** Of its approvals. */
  positions: number[];
  from: number;
  until: number;
  /** `holds` means that it outlasted the period. */
  ending: 'holds' | 'expired' | 'revoked' | 'policy' | 'policy-expired' | 'replaced';
}

export class ApprovedPeriods {
  readonly #ledger = new Ledger();
  readonly #ended: ApprovedPeriod[] = [];
  /** By server, then by digest. `until` is the expiry while it is here. */
  readonly #open = new Map<string, Map<string, ApprovedPeriod[]>>();
  readonly #scope: Scope & { from: number; to: number };
  #policy: Policy | undefined;
  #begun = false;
  #time = 0;

  /** `now` is the time of the export. */
  constructor(
    scope: Scope,
    private readonly now: number,
  ) {
    this.#scope = standingScope(scope, now);
  }

  take(step: Step): void {
    // An approval that is carried into a new log keeps its first time, and counts from where it stands.
    const isCarried = 'decision' in step && step.decision.checkpoint.origin !== step.policy.log.origin;
    this.#time = Math.max(step.loggedAt.getTime(), isCarried ? this.#time : 0);
    if (step.kind === 'usage' || (step.kind !== 'policy' && !coversServer(this.#scope, step.decision.server)))
      return;
    // Whatever a clock said, no entry came after the export that holds it.
    const time = Math.min(this.#time, this.now);
    if (time > this.#scope.to) return;
    if (time > this.#scope.from) this.#begin();
    this.#ledger.take(step);
    this.#policy = step.policy;
    if (!this.#begun) return;
    if (step.kind === 'policy')
      for (const server of this.#ledger.servers()) this.#judge(server, time, 'policy');
    else if (step.kind !== 'rejection') {
      const { server, digest } = step.decision;
      this.#judge(server, time, step.kind === 'revocation' ? 'revoked' : 'replaced', digest);
    }
  }

  /** By server, then by time. Call it once, after the last step. */
  finish(): ApprovedPeriod[] {
    this.#begin();
    for (const open of this.#open.values()) {
      for (const period of [...open.values()].flat()) this.#end(period, this.#scope.to, 'holds');
    }
    return this.#ended.sort((a, b) => a.server.localeCompare(b.server, 'en') || a.from - b.from);
  }

  #begin(): void {
    if (this.#begun) return;
    this.#begun = true;
    for (const server of this.#ledger.servers()) this.#judge(server, this.#scope.from, 'holds');
  }

  #judge(server: string, time: number, ending: ApprovedPeriod['ending'], digest?: Digest | null): void {
    const open = this.#open.get(server) ?? new Map<string, ApprovedPeriod[]>();
    this.#open.set(server, open);
    const before = new Map<string, ApprovedPeriod>();
    for (const judged of digest ? [digest] : [...open.keys()]) {
      for (const period of open.get(judged) ?? []) before.set(identityOf(period), period);
      open.delete(judged);
    }
    for (const quorum of this.#ledger.verdict(server, new Date(time), digest).approved) {
      const period = this.#periodOf(server, quorum, time);
      if (period.until <= time) continue;
      const identity = identityOf(period);
      open.set(quorum.digest, (open.get(quorum.digest) ?? []).concat(before.get(identity) ?? period));
      before.delete(identity);
    }
    for (const period of before.values()) this.#end(period, time, ending);
  }

  #periodOf(server: string, quorum: Quorum<LedgerApproval>, from: number): ApprovedPeriod {
    const { digest, terms, approvers, needed } = quorum;
    const positions = quorum.approvals.map(({ position }) => position).sort((a, b) => a - b);
    const { version: policyVersion, expiresAt } = this.#policy as Policy;
    const until = Math.min(quorum.expiresAt.getTime(), Date.parse(expiresAt));
    return {
      server,
      digest,
      terms,
      approvers,
      needed,
      policyVersion,
      positions,
      from,
      until,
      ending: until < quorum.expiresAt.getTime() ? 'policy-expired' : 'expired',
    };
  }

  #end(period: ApprovedPeriod, time: number, ending: ApprovedPeriod['ending']): void {
    this.#ended.push(period.until <= time ? period : Object.assign(period, { until: time, ending }));
  }
}

function identityOf({ policyVersion, positions }: ApprovedPeriod): string {
  return `${policyVersion} ${positions.join()}`;
}
