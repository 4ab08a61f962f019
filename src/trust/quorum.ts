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

/** Every list is newest first. A quorum is as new as the oldest of the latest signatures that it needs. */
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

/** One person's approvals of a digest under one set of terms. They count once. */
interface Voice<Vote> {
  longest: Weighed<Vote>;
  latest: Vote;
}

export function isReached({ approvers, needed }: Pick<Quorum, 'approvers' | 'needed'>): boolean {
  return approvers.length >= needed;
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
  const quorums = ranked(live, needed).map((group) => quorumOf(group, needed));
  const approved = quorums.filter(isReached);

  // A quorum that no revocation touches, live or not, is the last word on its digest.
  const unrevoked = byDigestAndTerms(weighed.filter(({ state }) => state !== 'revoked')).filter(
    (group) => group.length >= needed,
  );
  const codes = new Map<Digest, 'revoked' | 'expired'>();
  const lapsed = new Set(unrevoked.flat().map(({ latest }) => latest.approval.digest));
  for (const { vote, state } of weighed) {
    const { digest } = vote.approval;
    if (lapsed.has(digest)) codes.set(digest, 'expired');
    else if (state === 'revoked') codes.set(digest, 'revoked');
  }
  for (const { digest } of revocations.toReversed())
    if (digest && !codes.has(digest)) codes.set(digest, 'revoked');
  for (const { digest } of approved) codes.delete(digest);

  const observeEnd = observedUntil(policy, server);
  return {
    approved,
    partial: quorums.filter((quorum) => !isReached(quorum)),
    ended: [...codes].map(([digest, code]) => ({ digest, code })),
    revoked: unrevoked.length === 0 && revocations.some(({ digest }) => digest === null),
    observing: now < observeEnd,
    changesAt: live.reduce(
      (next, { expiry }) => Math.min(next, expiry),
      now < observeEnd ? observeEnd : Infinity,
    ),
  };
}

/** The approvals that a status holds, the most needed first: those of quorums, other live ones, the newest few that ended. */
export function worthServing<Vote extends SignedApproval>(
  approvals: readonly Vote[],
  facts: Circumstances,
): Vote[] {
  const weighed = weigh(approvals, facts);
  const needed = ruleFor(facts.policy, facts.server)?.quorum ?? 0;
  const ended = weighed.filter(({ state }) => state !== 'live').slice(0, ENDED_APPROVALS_SERVED * needed);
  const live = ranked(
    weighed.filter(({ state }) => state === 'live'),
    needed,
  ).flat();
  return [
    ...new Set([
      ...live.flatMap(({ longest, latest }) => [longest.vote, latest]),
      ...ended.map(({ vote }) => vote),
    ]),
  ];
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
    .sort((a, b) => signedAtOf(b) - signedAtOf(a) || expiryOf(b.approval, rule) - expiryOf(a.approval, rule))
    .map((vote) => {
      const expiry = expiryOf(vote.approval, rule);
      if (revocations.some((revocation) => ends(revocation, vote.approval, policy)))
        return { vote, expiry, state: 'revoked' };
      return { vote, expiry, state: now.getTime() < expiry ? 'live' : 'expired' };
    });
}

/** It keeps the order of `weighed`, within a group and between groups. */
function byDigestAndTerms<Vote extends SignedApproval>(weighed: Weighed<Vote>[]): Voice<Vote>[][] {
  const groups = new Map<string, Map<string, Voice<Vote>>>();
  for (const candidate of weighed) {
    const { approval, approver } = candidate.vote;
    const key = approval.digest + canonical(approval.terms);
    const people = groups.get(key) ?? new Map<string, Voice<Vote>>();
    const voice = people.get(approver) ?? { longest: candidate, latest: candidate.vote };
    if (candidate.expiry > voice.longest.expiry) voice.longest = candidate;
    groups.set(key, people.set(approver, voice));
  }
  return [...groups.values()].map((people) => [...people.values()]);
}

/** Full quorums come first. The newest one's terms apply, so one signature alone must not move a quorum ahead. */
function ranked<Vote extends SignedApproval>(live: Weighed<Vote>[], needed: number): Voice<Vote>[][] {
  const since = (group: Voice<Vote>[]): number => {
    const last = group[needed - 1];
    return last ? signedAtOf(last.latest) : 0;
  };
  return byDigestAndTerms(live).sort((a, b) => since(b) - since(a));
}

function signedAtOf({ approval }: SignedApproval): number {
  return Date.parse(approval.signedAt);
}

function quorumOf<Vote extends SignedApproval>(group: Voice<Vote>[], needed: number): Quorum<Vote> {
  const approvals = group.map(({ longest }) => longest.vote);
  const { digest, terms } = (approvals[0] as Vote).approval;
  const expiries = group.map(({ longest }) => longest.expiry).sort((a, b) => b - a);
  return {
    digest,
    terms,
    approvers: approvals.map(({ approver }) => approver).sort(),
    needed,
    signedAt: new Date(Math.max(...group.map(({ latest }) => signedAtOf(latest)))),
    expiresAt: new Date(Math.min(...expiries.slice(0, needed))),
    approvals,
  };
}
