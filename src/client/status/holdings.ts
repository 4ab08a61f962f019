// Which of the statuses at hand applies now, and what it says.
import { comparePositions, withSeen } from '../../trust/memory.js';
import type { TrustedPolicy } from '../../trust/policy-chain.js';
import { judge, type Verdict } from '../../trust/quorum.js';
import { Refusal } from '../../trust/refusal.js';
import { readStatus } from '../../trust/status.js';
import {
  checkFresh,
  verifyStatus,
  type LoggedApproval,
  type VerifiedStatus,
} from '../../trust/verify-status.js';
import { exportsStamp, takeExports } from './exported.js';
import type { Taken } from './intake.js';
import type { ServerMemory, StoredStatus } from './server-memory.js';

export interface Held {
  status: VerifiedStatus;
  verdict: Verdict<LoggedApproval>;
  /** When time alone ends this, in milliseconds. */
  until: number;
}

export class Holdings {
  exports: (Taken & { snapshots: string[] })[] = [];
  #exportsStamp = '';
  readonly #verified = new WeakMap<StoredStatus, VerifiedStatus>();

  constructor(readonly memory: ServerMemory) {}

  /** Spares a second verification of what intake has just verified. */
  note({ stored, status }: Taken): void {
    this.#verified.set(stored, status);
  }

  /** Reads the exported files again if one was replaced. While a new one fails, the old ones stay. */
  async readExports(): Promise<void> {
    const stamp = exportsStamp();
    if (stamp === this.#exportsStamp) return;
    this.exports = await takeExports(this.memory);
    for (const taken of this.exports) this.note(taken);
    this.#exportsStamp = stamp;
  }

  /** The newest status that is fresh, judged by the newest policy and every revocation seen. Or else why there is none. */
  choose(now: Date): Held | Refusal | undefined {
    const { organisation, server } = this.memory;
    const trusted = organisation.policy;
    if (!trusted) return undefined;
    const exported = this.exports.map(({ stored }) => stored);
    let refusal: Refusal | undefined;
    for (const stored of [...exported, ...this.memory.statuses].sort((a, b) => comparePositions(b, a))) {
      try {
        organisation.checkNoFork(trusted);
        const status = this.#verify(stored, trusted);
        const expiry = checkFresh(status, now, exported.includes(stored));
        const { policy } = trusted;
        const revocations = withSeen(status.revocations, this.memory.revocations, policy);
        const verdict = judge({ policy, server, approvals: status.approvals, revocations, now });
        return { status, verdict, until: Math.min(expiry, verdict.changesAt) };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        // A stored status that no longer verifies is from before a new log or log key, and is simply out of date.
        if (error.code !== 'invalid') refusal ??= error;
      }
    }
    return refusal;
  }

  #verify(stored: StoredStatus, trusted: TrustedPolicy): VerifiedStatus {
    let status = this.#verified.get(stored);
    if (status?.policy !== trusted) {
      status = verifyStatus(readStatus(stored.envelope), trusted, this.memory.server);
      this.#verified.set(stored, status);
    }
    return status;
  }
}
