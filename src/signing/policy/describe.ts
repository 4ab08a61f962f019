// A policy as lines that each make sense alone, so that a diff of two leaves no doubt whose key or rule changed.
import { diffArrays } from 'diff';
import type { Checkpoint } from '../../log/checkpoint.js';
import { canonical } from '../../snapshot/json.js';
import { isActive } from '../../trust/authority.js';
import { keyHint } from '../../trust/keys.js';
import type { Approver, Policy } from '../../trust/policy.js';
import { ruleFor } from '../../trust/rules.js';
import { formatDuration } from '../duration.js';
import { keyLine } from '../key-text.js';
import { MAX_POLICY_EDITS } from '../limits.js';

export interface PolicyLine {
  change: 'added' | 'removed' | 'none';
  text: string;
}

export function policyLines(policy: Policy): string[] {
  const { roots, log, keyless } = policy;
  const { previous } = log;
  // Keyed by field, so that a field which is added to the policy cannot go unshown.
  const lines: Record<keyof Policy, string[]> = {
    organisation: [`organisation ${policy.organisation}`],
    version: [`version ${policy.version}`],
    signedAt: [`signed ${policy.signedAt}`],
    expiresAt: [`expires ${policy.expiresAt}`],
    roots: [`root threshold ${roots.threshold}`, ...roots.keys.map((key) => `root key ${keyLine(key)}`)],
    approvers: policy.approvers.flatMap(approverLines),
    keyless: keyless
      ? [
          `Fulcio at ${JSON.stringify(keyless.fulcioUrl)}`,
          `Fulcio trust root ${canonical(keyless.trustedRoot)}`,
        ]
      : [],
    rules: policy.rules.map(
      ({ servers, quorum, approvers, maxApprovalSeconds, requesterMayApprove }) =>
        `rule for ${servers}: ${quorum} of ${approvers.join(', ')}; at most ${formatDuration(maxApprovalSeconds)}; the requester ${requesterMayApprove ? 'may' : 'may not'} approve`,
    ),
    observe: policy.observe.map(
      ({ servers, until }) => `observe ${servers}, refusing only what is revoked, until ${until}`,
    ),
    statusSeconds: [`a status lasts ${formatDuration(policy.statusSeconds)}`],
    exportedStatusSeconds: [`an exported status lasts ${formatDuration(policy.exportedStatusSeconds)}`],
    log: [
      `log ${log.origin}`,
      `log key ${keyLine(log.key)}`,
      ...checkpointLines('previous log', previous?.checkpoint),
      ...checkpointLines('the registry kept only', previous?.kept ?? undefined),
      ...(previous?.kept === null ? ['the registry kept nothing'] : []),
      ...(previous?.revocations ?? []).map(
        ({ id, server, digest }) => `carried revocation of ${server} ${digest ?? '(every digest)'}, id ${id}`,
      ),
    ],
  };
  return Object.values(lines).flat();
}

/** Past MAX_POLICY_EDITS it is all of one, then all of the other. */
export function diffPolicies(current: Policy, next: Policy): PolicyLine[] {
  const [before, after] = [policyLines(current), policyLines(next)];
  const parts = diffArrays(before, after, { maxEditLength: MAX_POLICY_EDITS }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return parts.flatMap(({ value, added, removed }) =>
    value.map((text): PolicyLine => ({ change: added ? 'added' : removed ? 'removed' : 'none', text })),
  );
}

/** What a change does that its lines do not say. */
export function consequencesOf(current: Policy, next: Policy): string[] {
  const after = new Map(next.approvers.map((person) => [person.name, person]));
  const notes = current.approvers.flatMap((person) => {
    const { name } = person;
    const changed = after.get(name);
    if (changed?.compromised) return person.compromised ? [] : [`Every approval by ${name} ends.`];
    if (changed && person.compromised)
      return [`The approvals by ${name}, who was marked compromised, count again.`];
    const kept = new Set(changed?.keys.map(keyHint));
    return person.keys.every((key) => kept.has(keyHint(key)))
      ? []
      : [
          `The approvals that ${name} signed with a removed key end. Those of a retired approver would stand.`,
        ];
  });
  for (const { servers, approvers, quorum } of next.rules) {
    const active = approvers
      .flatMap((name) => after.get(name) ?? [])
      .filter((person) => isActive(person, new Date()));
    if (active.length < quorum)
      notes.push(`Too few active approvers remain to approve anything new for ${servers}.`);
  }
  if (next.rules.some(({ servers, quorum }) => quorum > (ruleFor(current, servers)?.quorum ?? Infinity))) {
    notes.push('A higher quorum applies at once: guards refuse what has fewer approvals until it gets more.');
  }
  if (next.log.origin !== current.log.origin) {
    notes.push('Only the revocations listed here are carried forward. Revoke again any that is missing.');
    notes.push(
      'Standing approvals are kept, unless the registry was restored without --complete. Then each must be signed again.',
    );
    if (current.log.previous)
      notes.push(
        'But approvals that were signed before the current log began end now, and wait for review again.',
      );
  }
  return notes;
}

function checkpointLines(label: string, checkpoint: Checkpoint | undefined): string[] {
  return checkpoint
    ? [`${label} ${checkpoint.origin}, size ${checkpoint.size}, root ${checkpoint.root}`]
    : [];
}

function approverLines({ name, keys, identities, retiredAt, compromised }: Approver): string[] {
  return [
    `approver ${name}`,
    ...keys.map((key) => `approver ${name} has key ${keyLine(key)}`),
    ...identities.map(
      ({ issuer, subject }) => `approver ${name} is ${JSON.stringify(subject)} at ${JSON.stringify(issuer)}`,
    ),
    ...(retiredAt ? [`approver ${name} is retired from ${retiredAt}`] : []),
    ...(compromised ? [`approver ${name} is compromised`] : []),
  ];
}
