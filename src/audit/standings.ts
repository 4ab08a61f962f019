// What was approved during a period, each moment under the policy then in force.
import type { Digest } from '../snapshot/snapshot.js';
import type { Terms } from '../snapshot/terms.js';
import type { Quorum } from '../trust/quorum.js';
import { Ledger, type Vote } from './ledger.js';
import { coversServer, type Scope } from './scope.js';
import type { Step } from './step.js';

/** One quorum, for as long as it held in the period. Times are in milliseconds. */
export interface Standing {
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
  ending: 'holds' | 'expired' | 'revoked' | 'policy' | 'replaced';
}

export class Standings {
  readonly #ledger = new Ledger();
  readonly #ended: Standing[] = [];
  /** By server, then by digest. `until` is the expiry while it is here. */
  readonly #open = new Map<string, Map<string, Standing[]>>();
  #policyVersion = 0;
  #begun = false;
  #logStart = 0;

  constructor(private readonly scope: Scope & { from: number; to: number }) {}

  take(step: Step): void {
    if (step.kind === 'usage' || (step.kind !== 'policy' && !coversServer(this.scope, step.decision.server)))
      return;
    if (step.index === 0) this.#logStart = step.loggedAt.getTime();
    // An approval that is carried into a new log keeps its first time.
    const time = Math.max(step.loggedAt.getTime(), this.#logStart);
    if (time > this.scope.to) return;
    if (time > this.scope.from) this.#begin();
    this.#ledger.take(step);
    this.#policyVersion = step.policy.version;
    if (!this.#begun) return;
    if (step.kind === 'policy')
      for (const server of this.#ledger.servers()) this.#judge(server, time, 'policy');
    else if (step.kind !== 'rejection') {
      const { server, digest } = step.decision;
      this.#judge(server, time, step.kind === 'revocation' ? 'revoked' : 'replaced', digest);
    }
  }

  /** By server, then by time. Call it once, after the last step. */
  finish(): Standing[] {
    this.#begin();
    for (const open of this.#open.values()) {
      for (const standing of [...open.values()].flat()) this.#end(standing, this.scope.to, 'holds');
    }
    return this.#ended.sort((a, b) => a.server.localeCompare(b.server, 'en') || a.from - b.from);
  }

  #begin(): void {
    if (this.#begun) return;
    this.#begun = true;
    for (const server of this.#ledger.servers()) this.#judge(server, this.scope.from, 'holds');
  }

  #judge(server: string, time: number, ending: Standing['ending'], digest?: Digest | null): void {
    const open = this.#open.get(server) ?? new Map<string, Standing[]>();
    this.#open.set(server, open);
    const before = new Map<string, Standing>();
    for (const judged of digest ? [digest] : [...open.keys()]) {
      for (const standing of open.get(judged) ?? []) before.set(identityOf(standing), standing);
      open.delete(judged);
    }
    for (const quorum of this.#ledger.verdict(server, new Date(time), digest).approved) {
      const standing = this.#standingOf(server, quorum, time);
      const identity = identityOf(standing);
      open.set(quorum.digest, [...(open.get(quorum.digest) ?? []), before.get(identity) ?? standing]);
      before.delete(identity);
    }
    for (const standing of before.values()) this.#end(standing, time, ending);
  }

  #standingOf(server: string, quorum: Quorum<Vote>, from: number): Standing {
    const { digest, terms, approvers, needed } = quorum;
    const positions = quorum.approvals.map(({ position }) => position).sort((a, b) => a - b);
    const until = quorum.expiresAt.getTime();
    const policyVersion = this.#policyVersion;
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
      ending: 'expired',
    };
  }

  #end(standing: Standing, time: number, ending: Standing['ending']): void {
    this.#ended.push(standing.until <= time ? standing : Object.assign(standing, { until: time, ending }));
  }
}

function identityOf({ policyVersion, positions }: Standing): string {
  return `${policyVersion} ${positions.join()}`;
}
