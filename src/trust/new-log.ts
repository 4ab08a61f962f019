// What passes from one log to the next. The registry asks before it appends, and the audit as it replays.
import type { Checkpoint } from '../log/checkpoint.js';
import type { Envelope } from './envelope.js';
import { followPolicies, verifyFirstPolicy, verifyNextPolicy, type TrustedPolicy } from './policy-chain.js';
import { readPolicy, type Policy, type PreviousLog } from './policy.js';
import { Refusal } from './refusal.js';
import type { Signed } from './verify-bundle.js';

export type Carried = PreviousLog['revocations'][number];

/**
 * The policy after `current` in a record. Versions may be missing only before a new log whose policy states what
 * the registry lost. Whoever holds the root keys could sign those too, so nothing needs them.
 */
export function verifyRecordedPolicy(current: TrustedPolicy | undefined, envelope: Envelope): TrustedPolicy {
  const { organisation, roots, version, log } = readPolicy(envelope);
  const { kept, checkpoint } = log.previous ?? {};
  const statesLoss = current
    ? kept !== undefined && checkpoint?.origin === current.policy.log.origin
    : kept === null;
  if (statesLoss && version > (current?.policy.version ?? 0) + 1) {
    return followPolicies({ registry: '', organisation, roots, minPolicyVersion: 1 }, current, [envelope]);
  }
  return current ? verifyNextPolicy(current, envelope) : verifyFirstPolicy(envelope);
}

/** The old log must extend one of these. There are none if the root keys state that all of it was lost. */
export function citedCheckpoints({ log: { previous } }: Policy): Checkpoint[] {
  if (!previous || previous.kept === null) return [];
  return previous.kept ? [previous.checkpoint, previous.kept] : [previous.checkpoint];
}

/** What the registry held of the old log, by the root keys' word. A monitor may have seen more. */
export function keptCheckpoint({ log: { previous } }: Policy): Checkpoint | undefined {
  return previous?.kept === null ? undefined : (previous?.kept ?? previous?.checkpoint);
}

/** The old log's revocations that `next` leaves behind, and whose approvals it could revive. */
export function uncarried<Logged extends Carried>(revocations: Logged[], next: Policy): Logged[] {
  const carried = new Set(next.log.previous?.revocations.map(keyOf));
  return revocations.filter((revocation) => !carried.has(keyOf(revocation)));
}

/** Each once. An id alone is no key: whoever lists a revocation unsigned could give it another scope. */
export function toCarry(revocations: readonly Carried[]): Carried[] {
  const bare = revocations.map(({ id, server, digest }) => ({ id, server, digest }));
  return [...new Map(bare.map((revocation) => [keyOf(revocation), revocation])).values()];
}

function keyOf({ id, server, digest }: Carried): string {
  return [id, server, digest].join();
}

/**
 * Of what was signed under the previous log, only an approval that it held and a revocation that it lost may enter.
 * Any other approval may be one whose revocation was lost. A rejection, or a revocation that is carried, would undo
 * what was decided since.
 */
export function checkLateEntry({ id, decision }: Signed, { log }: Policy, wasLogged: boolean): void {
  const { kind, checkpoint } = decision;
  if (checkpoint.origin === log.origin || (kind === 'approval' && wasLogged)) return;
  if (kind === 'revocation' && !log.previous?.revocations.some((carried) => carried.id === id)) return;
  const fault = kind === 'revocation' ? ', and is carried into this one' : '';
  throw new Refusal('invalid', `The ${kind} was signed under the previous log${fault}. Sign a new one.`);
}
