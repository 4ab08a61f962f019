// What a server's verified approvals and revocations add up to at one instant.
import { canonical } from '../snapshot/json.js';
import type { Digest } from '../snapshot/snapshot.js';
import type { Terms } from '../snapshot/terms.js';
import { expiryOf, objectionTo } from './authority.js';
import type { Approval } from './decision.js';
import { ENDED_APPROVALS_SERVED } from './limits.js';
import type { Policy } from './policy.js';
import { ends, withCarried, type RevocationRef } from './revocation.js';
import { observedUntil, ruleFor } from './rules.js';

export { citations, ends, type RevocationRef } from './revocation.js';

export interface SignedApproval {
  approver: string;
  approval: Approval;
  loggedAt?: Date;
}

export interface Circumstances {
  policy: Policy;
  server: string;
  revocations: readonly RevocationRef[];
  now: Date;
}

/** The live approvals of one digest under one set of terms, one for each person. */
export interface Quorum<Vote extends SignedApproval = SignedApproval> {
  digest: Digest;
  terms: Terms;
  approvers: string[];
  needed: number;
  /** The newest signature. */
  signedAt: Date;
  /** When the quorum is lost or, short of one, when the first approval expires. */
  expiresAt: Date;
  approvals: Vote[];
}

/** Every list is newest first. */
export interface Verdict<Vote extends SignedApproval = SignedApproval> {
  approved: Quorum<Vote>[];
  partial: Quorum<Vote>[];
  ended: { digest: Digest; code: 'revoked' | 'expired' }[];
  /** A revocation of the whole server stands, with no quorum after it. */
  revoked: boolean;
  observing: boolean;
  /** When time alone next changes this verdict, in milliseconds. It may be Infinity. */
  changesAt: number;
}

interface Weighed<Vote> {
  vote: Vote;
  expiry: number;
  state: 'live' | 'expired' | 'revoked';
}

export function judge<Vote extends SignedApproval>(
  facts: Circumstances & { approvals: readonly Vote[] },
): Verdict<Vote> {
  const { policy, server } = facts;
  const now = facts.now.getTime();
  const needed = ruleFor(policy, server)?.quorum ?? Infinity;
  const revocations = withCarried(facts.revocations, policy, server);
  const weighed = weigh(facts.approvals, facts);

  const live = weighed.filter(({ state }) => state === 'live');
  const quorums = byDigestAndTerms(live).map((group) => quorumOf(group, needed));
  quorums.sort((a, b) => b.signedAt.getTime() - a.signedAt.getTime());
  const approved = quorums.filter(({ approvers }) => approvers.length >= needed);

  // A quorum that no revocation touches, live or not, is the last word on its digest.
  const unrevoked = byDigestAndTerms(weighed.filter(({ state }) => state !== 'revoked')).filter(
    (group) => group.length >= needed,
  );
  const codes = new Map<Digest, 'revoked' | 'expired'>();
  const lapsed = new Set(unrevoked.flat().map(({ vote }) => vote.approval.digest));
  for (const { vote, state } of weighed) {
    const { digest } = vote.approval;
    if (lapsed.has(digest)) codes.set(digest, 'expired');
    else if (state === 'revoked') codes.set(digest, 'revoked');
  }
  for (const { digest } of revocations) if (digest && !codes.has(digest)) codes.set(digest, 'revoked');
  for (const { digest } of approved) codes.delete(digest);

  const observeEnd = observedUntil(policy, server);
  return {
    approved,
    partial: quorums.filter(({ approvers }) => approvers.length < needed),
    ended: [...codes].map(([digest, code]) => ({ digest, code })),
    revoked: unrevoked.length === 0 && revocations.some(({ digest }) => digest === null),
    observing: now < observeEnd,
    changesAt: live.reduce(
      (next, { expiry }) => Math.min(next, expiry),
      now < observeEnd ? observeEnd : Infinity,
    ),
  };
}

/** The approvals that a status holds: each person's live ones, and the newest few that ended. */
export function worthServing<Vote extends SignedApproval>(
  approvals: readonly Vote[],
  facts: Circumstances,
): Vote[] {
  const weighed = weigh(approvals, facts);
  const needed = ruleFor(facts.policy, facts.server)?.quorum ?? 0;
  const ended = weighed.filter(({ state }) => state !== 'live').slice(0, ENDED_APPROVALS_SERVED * needed);
  const live = byDigestAndTerms(weighed.filter(({ state }) => state === 'live')).flat();
  return [...live, ...ended].map(({ vote }) => vote);
}

/** The approvals that the policy gives weight to, newest first. */
function weigh<Vote extends SignedApproval>(
  approvals: readonly Vote[],
  facts: Circumstances,
): Weighed<Vote>[] {
  const { policy, server, now } = facts;
  const rule = ruleFor(policy, server);
  if (!rule) return [];
  const revocations = withCarried(facts.revocations, policy, server);
  return approvals
    .filter(
      ({ approval, approver, loggedAt }) =>
        approval.server === server && !objectionTo(approval, approver, policy, loggedAt),
    )
    .sort((a, b) => Date.parse(b.approval.signedAt) - Date.parse(a.approval.signedAt))
    .map((vote) => {
      const expiry = expiryOf(vote.approval, rule);
      if (revocations.some((revocation) => ends(revocation, vote.approval, policy)))
        return { vote, expiry, state: 'revoked' };
      return { vote, expiry, state: now.getTime() < expiry ? 'live' : 'expired' };
    });
}

/** In each group a person counts once, by the approval of theirs that lasts longest. */
function byDigestAndTerms<Vote extends SignedApproval>(weighed: Weighed<Vote>[]): Weighed<Vote>[][] {
  const groups = new Map<string, Map<string, Weighed<Vote>>>();
  for (const candidate of weighed) {
    const { approval, approver } = candidate.vote;
    const key = approval.digest + canonical(approval.terms);
    const people = groups.get(key) ?? new Map<string, Weighed<Vote>>();
    if (candidate.expiry > (people.get(approver)?.expiry ?? -Infinity)) people.set(approver, candidate);
    groups.set(key, people);
  }
  return [...groups.values()].map((people) => [...people.values()]);
}

function quorumOf<Vote extends SignedApproval>(group: Weighed<Vote>[], needed: number): Quorum<Vote> {
  const approvals = group.map(({ vote }) => vote);
  const { digest, terms } = (approvals[0] as Vote).approval;
  const expiries = group.map(({ expiry }) => expiry).sort((a, b) => b - a);
  return {
    digest,
    terms,
    approvers: approvals.map(({ approver }) => approver).sort(),
    needed,
    signedAt: new Date(Math.max(...approvals.map(({ approval }) => Date.parse(approval.signedAt)))),
    expiresAt: new Date(Math.min(...expiries.slice(0, needed))),
    approvals,
  };
}
