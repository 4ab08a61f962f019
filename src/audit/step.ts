import type { Decision } from '../trust/decision.js';
import type { Entry } from '../trust/entry.js';
import type { Digest } from '../snapshot/snapshot.js';
import type { Policy } from '../trust/policy.js';
import type { UsageCommitment } from '../trust/usage.js';

interface Placed {
  /** Counts from zero through every log. */
  position: number;
  /** In its own log. */
  index: number;
  loggedAt: Date;
  entry: Entry;
  /** The policy in force once the entry is logged. */
  policy: Policy;
}

export type PolicyStep = Placed & { kind: 'policy' };
export type UsageStep = Placed & { kind: 'usage'; commitment: UsageCommitment };
export type DecisionStep = Placed & {
  kind: Decision['kind'];
  decision: Decision;
  approver: string;
  id: Digest;
};

/** One entry of the record, opened. */
export type Step = PolicyStep | UsageStep | DecisionStep;
