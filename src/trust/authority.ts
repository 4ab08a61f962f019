// Whose word counts. The guard, the registry and the audit all ask here.
import type { Approval, Decision } from './decision.js';
import type { Approver, Policy, Rule } from './policy.js';
import { ruleFor } from './rules.js';

/** Why the policy gives this person's decision no weight, as the end of a sentence. Undefined if it does. */
export function objectionTo(
  decision: Decision,
  approver: string,
  policy: Policy,
  loggedAt?: Date,
): string | undefined {
  const { organisation, server, checkpoint } = decision;
  if (organisation !== policy.organisation) return 'it is for another organisation';
  if (
    checkpoint.origin !== policy.log.origin &&
    checkpoint.origin !== policy.log.previous?.checkpoint.origin
  ) {
    return 'it was signed under a log that the policy does not name';
  }
  const rule = ruleFor(policy, server);
  const person = policy.approvers.find(({ name }) => name === approver);
  if (!person || !rule?.approvers.includes(approver)) return `${approver} is not an approver of ${server}`;
  if (person.compromised) return `the policy marks ${approver} as compromised`;
  const madeAt = Math.max(Date.parse(decision.signedAt), loggedAt?.getTime() ?? 0);
  if (hasRetired(person, new Date(madeAt))) return `${approver} has retired`;
  return decision.kind === 'approval'
    ? objectionToRequester(rule, approver, [decision.requester])
    : undefined;
}

/** Whether what this person signs at that time can count. */
export function isActive(person: Approver, at: Date): boolean {
  return !person.compromised && !hasRetired(person, at);
}

export function hasRetired({ retiredAt }: Approver, at: Date): boolean {
  return retiredAt !== undefined && at.getTime() >= Date.parse(retiredAt);
}

export function objectionToRequester(
  rule: Rule,
  approver: string,
  requesters: readonly (string | undefined)[],
): string | undefined {
  const own = requesters.some((requester) => requester?.toLowerCase() === approver.toLowerCase());
  return own && !rule.requesterMayApprove
    ? `${approver} made the request, so someone else must approve it`
    : undefined;
}

/** In milliseconds. A policy that shortens the longest life also shortens the approvals already made. */
export function expiryOf(approval: Approval, rule: Rule): number {
  return Math.min(
    Date.parse(approval.expiresAt),
    Date.parse(approval.signedAt) + rule.maxApprovalSeconds * 1000,
  );
}
