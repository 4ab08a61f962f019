// Checks a status against a trusted policy. What a guard has seen before is checked in memory.ts.
import type { Checkpoint } from '../log/checkpoint.js';
import { digestOf } from '../snapshot/snapshot.js';
import { parseDecision, type Approval } from './decision.js';
import { signersOf, type Envelope } from './envelope.js';
import { checkpointUnder, isIncluded } from './inclusion.js';
import { CLOCK_SKEW_MS } from './limits.js';
import { checkPolicyInForce, type TrustedPolicy } from './policy-chain.js';
import type { Policy } from './policy.js';
import { Refusal } from './refusal.js';
import { citesUnknown, type RevocationRef } from './revocation.js';
import type { ClaimedStatus } from './status.js';
import { verifyBundle, type Logged } from './verify-bundle.js';

export type LoggedApproval = Logged & { approval: Approval };

export interface VerifiedStatus {
  envelope: Envelope;
  server: string;
  policy: TrustedPolicy;
  checkpoint: Checkpoint;
  note: string;
  issuedAt: Date;
  approvals: LoggedApproval[];
  revocations: RevocationRef[];
}

export function verifyStatus(claimed: ClaimedStatus, trusted: TrustedPolicy, server: string): VerifiedStatus {
  const { envelope, checkpoint: note } = claimed;
  const { policy } = trusted;
  const revocations = revocationsIn(claimed, policy, server);
  const checkpoint = checkpointUnder(policy, note);
  if (!checkpoint) throw invalid("has no checkpoint of the policy's log");
  if (!isIncluded(claimed.policy, checkpoint)) throw invalid('holds a policy that is not in the log');
  const approvals = claimed.approvals.flatMap(
    (bundle) => approvalIn(bundle, claimed, checkpoint, policy) ?? [],
  );
  if (approvals.some(({ approval }) => citesUnknown(approval, revocations, policy))) {
    throw invalid('leaves out a revocation that an approver saw');
  }
  const issuedAt = new Date(claimed.issuedAt);
  return { envelope, server, policy: trusted, checkpoint, note, issuedAt, approvals, revocations };
}

/**
 * The log key's word is enough for a revocation. It can only take away, which the registry can do anyway
 * by withholding approvals, and it must outlive its signer's place in the policy.
 */
export function revocationsIn(claimed: ClaimedStatus, policy: Policy, server: string): RevocationRef[] {
  const isOurs = (about: { organisation: string; server: string }): boolean =>
    about.organisation === policy.organisation && about.server === server;
  if (signersOf(claimed.envelope, [policy.log.key]).length === 0)
    throw invalid("is not signed by the policy's log key");
  if (!isOurs(claimed)) throw invalid('is for another server or organisation');
  return claimed.revocations.map((encoded) => {
    const payload = Buffer.from(encoded, 'base64');
    const statement = parseDecision(payload);
    if (statement.kind !== 'revocation' || !isOurs(statement))
      throw invalid("lists a revocation that is not this server's");
    return { id: digestOf(payload), digest: statement.digest, statement };
  });
}

/** Returns when the status stops being fresh, in milliseconds. */
export function checkFresh(
  { policy: { policy }, issuedAt }: VerifiedStatus,
  now: Date,
  exported: boolean,
): number {
  checkPolicyInForce(policy, now);
  if (issuedAt.getTime() > now.getTime() + CLOCK_SKEW_MS) {
    throw new Refusal(
      'stale',
      "The status is dated in the future. Check this machine's clock and the registry's.",
    );
  }
  const expiry = issuedAt.getTime() + (exported ? policy.exportedStatusSeconds : policy.statusSeconds) * 1000;
  if (now.getTime() >= expiry) {
    const next = exported
      ? 'Export a new one with `toolvouch status`.'
      : "Check the registry, and this machine's clock.";
    throw new Refusal('stale', `The status expired at ${new Date(expiry).toISOString()}. ${next}`);
  }
  return Math.min(expiry, Date.parse(policy.expiresAt));
}

/** One that does not verify counts for nothing, and spoils no other: its key may just have left the policy. */
function approvalIn(
  bundle: unknown,
  claimed: ClaimedStatus,
  checkpoint: Checkpoint,
  policy: Policy,
): LoggedApproval | undefined {
  let logged: Logged;
  try {
    logged = verifyBundle(bundle, policy, new Date(claimed.issuedAt));
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
  const { decision } = logged;
  const belongs =
    decision.kind === 'approval' &&
    decision.server === claimed.server &&
    logged.checkpoint.size === checkpoint.size &&
    logged.checkpoint.root === checkpoint.root &&
    // Its signer cannot have seen a log that already held it.
    (decision.checkpoint.origin !== checkpoint.origin || decision.checkpoint.size <= logged.index);
  return belongs ? { ...logged, approval: decision } : undefined;
}

function invalid(fault: string): Refusal {
  return new Refusal(
    'invalid',
    `The status ${fault}. Check trust.json, and tell your security team if it is right.`,
  );
}
