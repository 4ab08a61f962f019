// How trust passes from the pinned root keys to the current policy.
import { canonical } from '../snapshot/json.js';
import { payloadId, signersOf, type Envelope } from './envelope.js';
import { readPolicy, type Policy, type Roots } from './policy.js';
import { Refusal } from './refusal.js';
import type { Trust } from './trust-file.js';

export interface TrustedPolicy {
  policy: Policy;
  envelope: Envelope;
}

export function rootSigners(envelope: Envelope, roots: Roots): string[] {
  return signersOf(envelope, roots.keys);
}

/** Which of one set of root keys have signed a policy, and whether they are enough. */
export interface Tally {
  roots: Roots;
  signed: string[];
  isMet: boolean;
}

function tallyOf(envelope: Envelope, roots: Roots): Tally {
  const signed = rootSigners(envelope, roots);
  return { roots, signed, isMet: signed.length >= roots.threshold };
}

export function meetsThreshold(envelope: Envelope, roots: Roots): boolean {
  return tallyOf(envelope, roots).isMet;
}

/** A policy needs the threshold of the root keys before it, and that of its own. */
export function handoverTallies(
  from: Roots,
  next: Policy,
  envelope: Envelope,
): [current: Tally, next: Tally] {
  return [tallyOf(envelope, from), tallyOf(envelope, next.roots)];
}

/** Shows only that version 1 is signed by its own root keys. Whether to trust those is the caller's matter. */
export function verifyFirstPolicy(envelope: Envelope): TrustedPolicy {
  const policy = readPolicy(envelope);
  if (policy.version !== 1) throw new Refusal('invalid', 'The first policy must have version 1.');
  return handOver(policy, { policy, envelope });
}

export function verifyNextPolicy({ policy: current }: TrustedPolicy, envelope: Envelope): TrustedPolicy {
  const policy = readPolicy(envelope);
  if (policy.version !== current.version + 1) {
    throw new Refusal(
      'invalid',
      `The policy has version ${policy.version}, but the next is ${current.version + 1}. Edit the current policy and sign again.`,
    );
  }
  checkLogHandover(current.log, policy.log);
  return handOver(current, { policy, envelope });
}

/**
 * The newest policy that `envelopes`, oldest first, lead to. Versions may be skipped: whoever holds the
 * trusted threshold could sign the missing ones as well, so asking for them would prove nothing.
 */
export function followPolicies(
  trust: Trust,
  known: TrustedPolicy | undefined,
  envelopes: readonly Envelope[],
): TrustedPolicy {
  let newest = known && known.policy.version >= trust.minPolicyVersion ? known : undefined;
  for (const envelope of envelopes) {
    if (envelope.payload === newest?.envelope.payload) continue;
    const policy = readPolicy(envelope);
    if (policy.version < (newest?.policy.version ?? trust.minPolicyVersion)) continue;
    if (policy.version === newest?.policy.version && payloadId(envelope) !== payloadId(newest.envelope)) {
      throw new Refusal(
        'invalid',
        `There are two policies of version ${policy.version}. Tell your security team.`,
      );
    }
    newest = handOver(newest?.policy ?? trust, { policy, envelope });
  }
  if (newest) return newest;
  throw new Refusal(
    'stale',
    `The registry's policy is older than version ${trust.minPolicyVersion}, which trust.json requires. Tell the registry's operator.`,
  );
}

/** Those of `envelopes`, oldest first, that the pinned root keys or their successors signed. For judging the past. */
export function vouchedPolicies(trust: Omit<Trust, 'registry'>, envelopes: readonly Envelope[]): Policy[] {
  const vouched: Policy[] = [];
  let { roots } = trust;
  for (const envelope of envelopes) {
    if (!meetsThreshold(envelope, roots)) continue;
    const policy = readPolicy(envelope);
    if (policy.organisation !== trust.organisation) continue;
    vouched.push(policy);
    // One from before the pin may name a root key that has since been removed.
    if (policy.version >= trust.minPolicyVersion) ({ roots } = policy);
  }
  return vouched;
}

export function isInForce(policy: Policy, now: Date): boolean {
  return now.getTime() < Date.parse(policy.expiresAt);
}

export function checkPolicyInForce(policy: Policy, now: Date): void {
  if (isInForce(policy, now)) return;
  throw new Refusal(
    'expired',
    `The policy expired at ${policy.expiresAt}. The holders of the root keys must publish a new one with \`toolvouch policy\`.`,
  );
}

function handOver(from: Pick<Policy, 'organisation' | 'roots'>, next: TrustedPolicy): TrustedPolicy {
  if (next.policy.organisation !== from.organisation) {
    throw new Refusal(
      'invalid',
      "The policy is another organisation's. Check the registry's URL in trust.json.",
    );
  }
  const [trusted, named] = handoverTallies(from.roots, next.policy, next.envelope);
  for (const [{ roots, signed, isMet }, which] of [
    [trusted, 'trusted root keys'],
    [named, 'root keys that it names'],
  ] as const) {
    if (!isMet) {
      throw new Refusal(
        'invalid',
        `Policy ${next.policy.version} is signed by ${signed.length} of the ${which}, and needs ${roots.threshold}. Check trust.json, or have more of them sign it.`,
      );
    }
  }
  return next;
}

function checkLogHandover(current: Policy['log'], next: Policy['log']): void {
  if (next.origin !== current.origin) {
    if (next.previous?.checkpoint.origin === current.origin) return;
    throw new Refusal(
      'invalid',
      'A policy that starts a new log must cite the last checkpoint of the current one.',
    );
  }
  // Dropping the citation ends the old log's approvals. Editing it could revive revoked ones.
  if (next.previous && canonical(next.previous) !== canonical(current.previous ?? null)) {
    throw new Refusal(
      'invalid',
      'A policy may keep or drop its citation of the previous log, but not change it.',
    );
  }
}
