import { LRUCache } from 'lru-cache';
import type { ApprovalSummary, RequestSummary } from '../../client/api/types.js';
import { baselineApproval } from '../../signing/baseline.js';
import { diffSnapshots } from '../../snapshot/diff/diff.js';
import type { OtherServers } from '../../snapshot/diff/labels/labeller.js';
import type { Digest, Snapshot } from '../../snapshot/snapshot.js';
import type { Policy } from '../../trust/policy.js';
import type { Quorum, SignedApproval, Verdict } from '../../trust/quorum.js';
import { citations, type RevocationRef } from '../../trust/revocation.js';
import { ruleFor } from '../../trust/rules.js';
import { MAX_KEPT_DIFF_BYTES } from '../limits.js';
import { PageError } from '../respond.js';
import type { ShownReview, ReviewQuery } from '../source.js';

/** What is known of one server, and the request for the digest under review. */
export interface Facts {
  policy: Policy;
  verdict: Verdict;
  approvals: readonly SignedApproval[];
  revocations: readonly RevocationRef[];
  request: RequestSummary | undefined;
}

export interface Loaders {
  snapshot: (digest: Digest) => Promise<{ bytes: Buffer; snapshot: Snapshot }>;
  otherServers: (subject: ReviewQuery, snapshot: Snapshot) => Promise<OtherServers | undefined>;
}

type Comparison = Pick<ShownReview, 'diff' | 'comparedWithOtherServers'>;

/** Puts reviews together. A diff is kept, so that its changes stay in one order from page to page. */
export class Reviews {
  readonly #diffs = new LRUCache<string, Comparison>({ maxSize: MAX_KEPT_DIFF_BYTES });

  constructor(private readonly load: Loaders) {}

  async assemble(query: ReviewQuery, facts: Facts): Promise<ShownReview> {
    const { server, digest } = query;
    const { verdict, request } = facts;
    const ended = verdict.ended.find((one) => one.digest === digest)?.code;
    if (!request && !ended && !facts.approvals.some(({ approval }) => approval.digest === digest)) {
      throw new PageError(
        404,
        'Nobody has filed this snapshot for this server. If a guard has just refused it, reload in a moment.',
      );
    }
    // A digest that is approved shows what it changed, and so is not its own baseline.
    const own = verdict.approved.findIndex((quorum) => quorum.digest === digest);
    const approved = verdict.approved.slice(own + 1).filter((quorum) => quorum.digest !== digest);
    const baseline = baselineApproval({ ...facts, verdict: { ...verdict, approved } }, digest);
    const cited = new Set(citations(facts.revocations, digest));
    const approvals = approvalsIn(server, verdict).filter((approval) => approval.digest === digest);
    return {
      ...query,
      ...(await this.#compare(query, query.whole ? undefined : baseline)),
      baseline,
      request,
      approvals,
      signedTerms: approvals[0] ?? verdict.approved[0],
      quorum: ruleFor(facts.policy, server)?.quorum,
      ended,
      revocations: facts.revocations.flatMap(({ id, statement }) =>
        statement && cited.has(id) ? [statement] : [],
      ),
    };
  }

  async #compare(
    query: ReviewQuery,
    approval: { digest: Digest; exclude: string[] } | undefined,
  ): Promise<Comparison> {
    const key = JSON.stringify([query.server, query.digest, approval?.digest, approval?.exclude]);
    const kept = this.#diffs.get(key);
    if (kept?.comparedWithOtherServers) return kept;
    const { bytes, snapshot } = await this.load.snapshot(query.digest);
    const others = await this.load.otherServers(query, snapshot);
    if (kept && !others) return kept;
    const old = approval && { ...approval, ...(await this.load.snapshot(approval.digest)) };
    const comparison = {
      diff: diffSnapshots(old, snapshot, others),
      comparedWithOtherServers: others !== undefined,
    };
    // A diff takes several times the memory of its snapshots, and even the largest must be kept.
    const size = Math.min(MAX_KEPT_DIFF_BYTES, 4 * (bytes.length + (old?.bytes.length ?? 0)));
    this.#diffs.set(key, comparison, { size });
    return comparison;
  }
}

export function approvalsIn(server: string, { approved, partial }: Verdict): ApprovalSummary[] {
  const summary = (state: ApprovalSummary['state'], quorum: Quorum): ApprovalSummary => ({
    server,
    state,
    digest: quorum.digest,
    terms: quorum.terms,
    approvers: quorum.approvers,
    quorum: quorum.needed,
    signedAt: quorum.signedAt.toISOString(),
    expiresAt: quorum.expiresAt.toISOString(),
  });
  return [
    ...approved.map((one) => summary('approved', one)),
    ...partial.map((one) => summary('partial', one)),
  ];
}
