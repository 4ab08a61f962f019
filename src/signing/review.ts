// All that an approver is shown, verified on their own machine.
import { registryOf } from '../client/api/from-home.js';
import { otherServersOf } from '../client/api/related-tools.js';
import type { RequestSummary } from '../client/api/types.js';
import type { Home } from '../client/home.js';
import { fetchSnapshot, type FreshStatus } from '../client/status/fresh.js';
import type { OtherServers } from '../snapshot/diff/labels/labeller.js';
import type { Digest, Snapshot } from '../snapshot/snapshot.js';
import { baselineApproval, type BaselineApproval } from './baseline.js';
import { loadSubject, newestDigest, resolveDigest } from './subject.js';

/** What a reviewer is told in place of the labels that need other servers' tools. */
export const NOT_COMPARED =
  "Mentions and look-alikes of other servers' tools could not be checked: the registry did not list them.";

export interface Review {
  status: FreshStatus;
  digest: Digest;
  /** Parsed from bytes that hash to the digest. */
  snapshot: Snapshot;
  baseline: (BaselineApproval & { snapshot: Snapshot }) | undefined;
  /** The rest are the registry's claims: other servers' tools, this digest's request, and those that also wait. */
  others: OtherServers | undefined;
  request: RequestSummary | undefined;
  alsoWaiting: RequestSummary[];
}

/** `wanted` is a digest or its start. Without one, the newest request is reviewed. */
export async function loadReview(home: Home, server: string, wanted?: string): Promise<Review> {
  const subject = await loadSubject(home, server);
  const { status, requests } = subject;
  const digest = wanted === undefined ? newestDigest(subject) : resolveDigest(wanted, subject);
  const approval = baselineApproval(status, digest);
  const [{ snapshot }, baseline, others] = await Promise.all([
    fetchSnapshot({ digest, home }),
    approval &&
      fetchSnapshot({ digest: approval.digest, home }).then(({ snapshot }) => ({ ...approval, snapshot })),
    otherServersIfListed(home, server, digest),
  ]);
  return {
    status,
    digest,
    snapshot,
    baseline,
    others,
    request: requests.find((request) => request.digest === digest),
    alsoWaiting: requests.filter((request) => request.digest !== digest && request.state === 'pending'),
  };
}

/** Labels only advise, so a review goes on without these. */
export function otherServersIfListed(
  home: Home,
  server: string,
  digest: Digest,
): Promise<OtherServers | undefined> {
  return otherServersOf(registryOf(home), server, digest).catch(() => undefined);
}
