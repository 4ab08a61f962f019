import type { Digest } from '../snapshot/snapshot.js';
import type { Approval } from '../trust/decision.js';
import type { Verdict } from '../trust/quorum.js';

export interface BaselineApproval {
  digest: Digest;
  /** What it left out, and so nobody has approved. */
  exclude: string[];
  expired: boolean;
}

/** What was revoked, or never reached its quorum, is no baseline: a diff against it would hide unapproved text. */
export function baselineApproval(
  { verdict, approvals }: { verdict: Verdict; approvals: readonly { approval: Approval }[] },
  digest: Digest,
): BaselineApproval | undefined {
  const standing = verdict.approved.find((quorum) => quorum.digest === digest) ?? verdict.approved[0];
  if (standing) return { digest: standing.digest, exclude: standing.terms.exclude, expired: false };
  const lapsed = verdict.ended.find(({ code }) => code === 'expired');
  if (!lapsed) return undefined;
  const excluded = approvals.flatMap(({ approval }) =>
    approval.digest === lapsed.digest ? approval.terms.exclude : [],
  );
  return { digest: lapsed.digest, exclude: [...new Set(excluded)], expired: true };
}
