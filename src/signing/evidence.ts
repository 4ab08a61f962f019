// The signed and logged approvals of one digest, for someone else to verify.
import { everyItem } from '../client/api/pages.js';
import type { Home } from '../client/home.js';
import type { FreshStatus } from '../client/status/fresh.js';
import type { Digest } from '../snapshot/snapshot.js';
import { Refusal } from '../trust/refusal.js';
import { verifyBundle, type Logged } from '../trust/verify-bundle.js';
import { registryOf } from '../client/api/from-home.js';

export type DigestState = 'approved' | 'short of its quorum' | 'revoked' | 'expired' | 'ended';

/** Those that stand or, when none does, all that the log holds and the current policy can verify. */
export async function approvalsOf(
  home: Home,
  status: FreshStatus,
  digest: Digest,
): Promise<{ state: DigestState; approvals: Logged[] }> {
  const { approved, partial, ended } = status.verdict;
  const quorum = [...approved, ...partial].find((candidate) => candidate.digest === digest);
  if (quorum) {
    const approvals = status.approvals.filter((vote) => quorum.approvals.includes(vote));
    return { state: approved.includes(quorum) ? 'approved' : 'short of its quorum', approvals };
  }
  const approvals = await pastApprovals(home, status, digest);
  if (approvals.length === 0) {
    throw new Refusal(
      'unapproved',
      `The log holds no approval of ${status.server} ${digest} by anyone whom the policy lists. Approve it first.`,
    );
  }
  return { state: ended.find((past) => past.digest === digest)?.code ?? 'ended', approvals };
}

async function pastApprovals(home: Home, { server, policy }: FreshStatus, digest: Digest): Promise<Logged[]> {
  const registry = registryOf(home);
  const approvals: Logged[] = [];
  for (const { index } of await everyItem((cursor) =>
    registry.history({ server, digest, kind: 'approval', cursor }),
  )) {
    const { bundle } = await registry.entry(index);
    try {
      approvals.push(verifyBundle(bundle, policy.policy, new Date()));
    } catch (error) {
      // Its key may have left the policy. `audit` judges such an entry by the policy of its day.
      if (!(error instanceof Refusal)) throw error;
    }
  }
  return approvals.filter(
    ({ decision }) =>
      decision.kind === 'approval' && decision.server === server && decision.digest === digest,
  );
}
