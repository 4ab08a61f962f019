// A revocation ends every approval in its scope that does not cite it. No clock or log position takes part.
import type { Digest } from '../snapshot/snapshot.js';
import type { Approval, Revocation } from './decision.js';
import type { Policy } from './policy.js';

/** One server's revocation. */
export interface RevocationRef {
  id: Digest;
  /** Null for the whole server. */
  digest: Digest | null;
  /** It was made in an earlier log, so every approval that cites the current log came after it. */
  former?: boolean;
  statement?: Revocation;
}

export function ends(
  revocation: RevocationRef,
  approval: Pick<Approval, 'digest' | 'checkpoint' | 'revocations'>,
  policy: Policy,
): boolean {
  if (revocation.former && approval.checkpoint.origin === policy.log.origin) return false;
  return inScope(revocation, approval.digest) && !approval.revocations.includes(revocation.id);
}

/** What a new approval of the digest must cite. */
export function citations(revocations: readonly RevocationRef[], digest: Digest): Digest[] {
  const cited = revocations.filter((revocation) => !revocation.former && inScope(revocation, digest));
  return [...new Set(cited.map(({ id }) => id))].sort();
}

/** The server's revocations, with those that the policy carries forward from the previous log. */
export function withCarried(
  revocations: readonly RevocationRef[],
  policy: Policy,
  server: string,
): RevocationRef[] {
  const carried = (policy.log.previous?.revocations ?? []).filter((it) => it.server === server);
  return [...revocations, ...carried.map(({ id, digest }) => ({ id, digest, former: true }))];
}

/** Whether the approval's signer saw a revocation in this log that is not among these. */
export function citesUnknown(
  approval: Approval,
  revocations: readonly RevocationRef[],
  policy: Policy,
): boolean {
  if (approval.checkpoint.origin !== policy.log.origin || approval.revocations.length === 0) return false;
  const known = new Set(revocations.map(({ id }) => id));
  return approval.revocations.some((id) => !known.has(id));
}

function inScope(revocation: RevocationRef, digest: Digest): boolean {
  return revocation.digest === null || revocation.digest === digest;
}
