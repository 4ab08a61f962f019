// Decisions ready to sign. Each is made from a status that the approver was shown, never from a later one.
import type { FreshStatus } from '../client/status/fresh.js';
import type { Digest } from '../snapshot/snapshot.js';
import type { Terms } from '../snapshot/terms.js';
import { admit } from '../trust/admission.js';
import type { Approval, Decision, Rejection, Revocation } from '../trust/decision.js';
import { UsageError } from '../trust/errors.js';
import { DEFAULT_APPROVAL_SECONDS } from '../trust/limits.js';
import { Refusal } from '../trust/refusal.js';
import { citations } from '../trust/revocation.js';
import { ruleFor } from '../trust/rules.js';
import { formatDuration } from './duration.js';

export interface Grounds {
  reason: string;
  ticket?: string;
}

export interface ApprovalChoices extends Grounds {
  terms: Terms;
  /** By default 90 days, or the most that the server's rule allows if that is less. */
  seconds?: number;
}

/** A `Review` is one. */
interface Reviewed {
  status: FreshStatus;
  digest: Digest;
  request?: { requester?: string };
}

export function draftApproval({ status, digest, request }: Reviewed, choices: ApprovalChoices): Approval {
  const rule = ruleFor(status.policy.policy, status.server);
  if (!rule) {
    throw new Refusal(
      'unapproved',
      `No rule of the policy matches ${status.server}. Add one with \`toolvouch policy edit\`.`,
    );
  }
  const { terms, seconds = Math.min(DEFAULT_APPROVAL_SECONDS, rule.maxApprovalSeconds) } = choices;
  if (seconds > rule.maxApprovalSeconds) {
    throw new UsageError(
      `The policy lets an approval of ${status.server} last at most ${formatDuration(rule.maxApprovalSeconds)}. Give a shorter --expires.`,
    );
  }
  const now = new Date();
  return {
    ...common(status, choices, now),
    kind: 'approval',
    digest,
    expiresAt: new Date(now.getTime() + seconds * 1000).toISOString(),
    terms,
    revocations: citations(status.revocations, digest),
    requester: request?.requester,
  };
}

export function draftRejection(status: FreshStatus, digest: Digest, grounds: Grounds): Rejection {
  return { ...common(status, grounds, new Date()), kind: 'rejection', digest };
}

/** A null digest revokes the whole server. */
export function draftRevocation(status: FreshStatus, digest: Digest | null, grounds: Grounds): Revocation {
  return { ...common(status, grounds, new Date()), kind: 'revocation', digest };
}

/** Asks what the registry will ask, so that nobody is asked for a passphrase in vain. */
export function checkAllowed(decision: Decision, approver: string, status: FreshStatus): void {
  const { policy, revocations } = status;
  // Only the registry knows the other requesters, and its own roots.
  const rootAt = decision.checkpoint.root;
  admit(
    { decision, approver },
    { policy: policy.policy, now: new Date(), revocations, requesters: [], rootAt },
  );
}

function common(
  { policy, server, checkpoint }: FreshStatus,
  { reason, ticket }: Grounds,
  now: Date,
): Omit<Rejection, 'kind' | 'digest'> {
  const { organisation } = policy.policy;
  return { organisation, server, reason, ticket, signedAt: now.toISOString(), checkpoint };
}
