// Whether a signed decision may enter the log. The registry asks before it appends, and the audit as it replays.
import { expiryOf, objectionTo, objectionToRequester } from './authority.js';
import type { Approval } from './decision.js';
import { checkPolicyInForce } from './policy-chain.js';
import type { Policy, Rule } from './policy.js';
import { Refusal } from './refusal.js';
import { citesUnknown, ends, withCarried, type RevocationRef } from './revocation.js';
import { ruleFor } from './rules.js';
import type { Signed } from './verify-bundle.js';

export interface Admission {
  policy: Policy;
  now: Date;
  /** The server's revocations in this log. */
  revocations: readonly RevocationRef[];
  /** Who filed the request for the digest, as far as the caller knows. */
  requesters: readonly string[];
  /** This log's root, in base64, at the size of the decision's checkpoint. Undefined if the log is shorter. */
  rootAt: string | undefined;
}

export function admit(
  { decision, approver }: Pick<Signed, 'decision' | 'approver'>,
  admission: Admission,
): void {
  const { policy, now, rootAt } = admission;
  const objection = objectionTo(decision, approver, policy, now);
  if (objection) throw notAllowed(decision.kind, objection);
  // A revocation only takes away, so neither a lapsed policy nor a fork holds one up.
  if (decision.kind === 'revocation') return;
  checkPolicyInForce(policy, now);
  if (decision.checkpoint.origin === policy.log.origin && decision.checkpoint.root !== rootAt) {
    throw new Refusal(
      'forked',
      `The ${decision.kind} cites a checkpoint that is not part of this log: its signer was shown another history. Tell your security team.`,
    );
  }
  if (decision.kind === 'approval') admitApproval(decision, approver, admission);
}

function admitApproval(approval: Approval, approver: string, admission: Admission): void {
  const { policy, now, revocations, requesters } = admission;
  const rule = ruleFor(policy, approval.server) as Rule;
  const objection = objectionToRequester(rule, approver, requesters);
  if (objection) throw notAllowed('approval', objection);
  const expiry = expiryOf(approval, rule);
  if (expiry < Date.parse(approval.expiresAt)) {
    throw notAllowed(
      'approval',
      `it lasts longer than the ${rule.maxApprovalSeconds} seconds that its rule allows`,
    );
  }
  if (expiry <= now.getTime())
    throw new Refusal('expired', 'The approval has already expired. Sign a new one.');
  if (
    withCarried(revocations, policy, approval.server).some((revocation) => ends(revocation, approval, policy))
  ) {
    throw new Refusal(
      'revoked',
      'A revocation that the signer had not seen ends this approval. Review the server again, and sign a new one.',
    );
  }
  if (citesUnknown(approval, revocations, policy)) {
    throw new Refusal(
      'invalid',
      'The approval cites a revocation that is not in the log. Tell your security team.',
    );
  }
}

function notAllowed(kind: string, objection: string): Refusal {
  return new Refusal(
    'unapproved',
    `The policy does not allow this ${kind}: ${objection}. See \`toolvouch policy\`.`,
  );
}
