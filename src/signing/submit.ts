// The one way into the log, whoever signed. The registry's word that it logged something is worth nothing.
import { registryOf } from '../client/api/from-home.js';
import type { Home } from '../client/home.js';
import {
  confirmLogged,
  fetchStatus,
  fetchStatusToRevoke,
  type DoubtedStatus,
  type FreshStatus,
} from '../client/status/fresh.js';
import { sameTerms } from '../snapshot/terms.js';
import type { Approval, Decision } from '../trust/decision.js';
import { Refusal } from '../trust/refusal.js';
import { openSubmission, verifyBundle, type Logged, type Signed } from '../trust/verify-bundle.js';
import { checkAllowed } from './drafts.js';
import { signDecision, type Signer } from './signer.js';

export interface Outcome {
  logged: Logged;
  /** The server's status with the decision in it. */
  status: FreshStatus;
}

/** `seen` is the status from which the decision was drafted. With `expected`, no other approver's signature is submitted. */
export async function decide(
  home: Home,
  seen: FreshStatus,
  decision: Decision,
  signer: Signer,
  expected?: string,
): Promise<Outcome> {
  return submitBundle(home, seen, await signDecision(decision, signer), expected);
}

export async function submitBundle(
  home: Home,
  seen: FreshStatus,
  bundle: unknown,
  expected?: string,
): Promise<Outcome> {
  const signed = openSubmission(bundle, seen.policy.policy, new Date());
  if (expected !== undefined && signed.approver !== expected) {
    throw new Refusal(
      'unapproved',
      `The signer is ${signed.approver}, not ${expected}, so nothing was submitted. Check your identity token.`,
    );
  }
  checkAllowed(signed.decision, signed.approver, seen);
  const answer = await registryOf(home).submit(bundle);
  try {
    return await confirmed(home, signed, answer.bundle);
  } catch (error) {
    if (signed.decision.kind !== 'revocation' || !(error instanceof Refusal)) throw error;
    throw new Refusal(error.code, `The revocation was sent, but may not reach every guard. ${error.message}`);
  }
}

export function statusFor(home: Home, { kind, server }: Decision): Promise<DoubtedStatus> {
  return (kind === 'revocation' ? fetchStatusToRevoke : fetchStatus)({ server, home });
}

async function confirmed(home: Home, signed: Signed, bundle: unknown): Promise<Outcome> {
  const status = await statusFor(home, signed.decision);
  const logged = verifyBundle(bundle, status.policy.policy, new Date());
  if (logged.dedupeKey !== signed.dedupeKey) throw notLogged('it proved another statement');
  await confirmLogged({ logged, policy: status.policy, home });
  // Under a lapsed policy guards refuse everything, and the next policy finds the revocation in the log.
  if (status.doubt && status.doubt.code !== 'expired') throw status.doubt;
  if (!reflects(status, logged)) throw notLogged("it leaves it out of the server's status");
  return { logged, status };
}

function reflects(status: FreshStatus, { decision, id, index, approver }: Logged): boolean {
  if (decision.kind === 'rejection') return true;
  if (decision.kind === 'revocation') return status.revocations.some((revocation) => revocation.id === id);
  // Of one person's equal approvals, a status holds only the latest and the one that lasts longest.
  const isEqual = ({ digest, terms }: Approval): boolean =>
    digest === decision.digest && sameTerms(terms, decision.terms);
  return (
    status.checkpoint.size > index &&
    status.approvals.some((vote) => vote.approver === approver && isEqual(vote.approval))
  );
}

function notLogged(fault: string): Refusal {
  return new Refusal(
    'invalid',
    `The registry accepted the statement, but ${fault}. Assume that it has no effect, and tell your security team.`,
  );
}
