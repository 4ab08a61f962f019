import type { FreshStatus } from '../../client/status/fresh.js';
import type { Outcome } from '../../signing/submit.js';
import { sameTerms } from '../../snapshot/terms.js';
import { timeText } from '../../time/text.js';
import type { Approval } from '../../trust/decision.js';
import { print } from '../output.js';
import { quorumText } from './wording.js';

export function printOutcome({ logged: { decision, approver, index }, status }: Outcome): void {
  const entry = `Log entry ${index}, proof verified.`;
  const subject = `${decision.server} ${decision.digest ?? '(every digest)'}`;
  if (decision.kind === 'approval') {
    printQuorum(decision, approver, status, entry);
  } else if (decision.kind === 'rejection') {
    print(`Rejected ${subject}. ${entry}`);
    if (status.verdict.approved.some(({ digest }) => digest === decision.digest)) {
      print(
        `It is still approved: a rejection revokes nothing. To end that, run: toolvouch revoke ${subject} --reason TEXT`,
      );
    }
  } else {
    print(`Revoked ${subject}. ${entry}`);
    printStanding(status);
  }
}

function printQuorum(approval: Approval, approver: string, { verdict }: FreshStatus, entry: string): void {
  const { server, digest, terms } = approval;
  const quorum = [...verdict.approved, ...verdict.partial].find(
    (candidate) => candidate.digest === digest && sameTerms(candidate.terms, terms),
  );
  if (!quorum) {
    print(`Signed ${server} ${digest}, but the approval has already ended. ${entry}`);
    return;
  }
  const progress = `Quorum: ${quorum.approvers.length} of ${quorum.needed} (${quorum.approvers.join(', ')}).`;
  if (verdict.approved.includes(quorum)) {
    print(`Approved ${server} ${digest} until ${timeText(quorum.expiresAt)}.\n${progress} ${entry}`);
  } else {
    print(`Signed ${server} ${digest}. It is not approved yet.\n${progress} ${entry}`);
    print('The next approver signs the same terms with:');
    print(`  toolvouch approve ${server} ${digest} --terms-of ${approver} --reason TEXT`);
  }
}

function printStanding({ server, verdict }: FreshStatus): void {
  const standing = [...verdict.approved, ...verdict.partial];
  if (standing.length === 0) {
    print(`No approval of ${server} stands.`);
    return;
  }
  print(`These approvals of ${server} still stand, and may cover the same items:`);
  for (const quorum of standing) print(`  ${quorum.digest}  ${quorumText(quorum)}`);
  print(`To end them all, run: toolvouch revoke ${server} --reason TEXT`);
}
