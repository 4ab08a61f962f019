// A verified status, set against what the guard has seen before.
import type { Checkpoint } from '../log/checkpoint.js';
import type { Digest } from '../snapshot/snapshot.js';
import { CLOCK_SKEW_MS, STATUS_RENEWAL_MS } from './limits.js';
import type { Policy } from './policy.js';
import { Refusal } from './refusal.js';
import type { RevocationRef } from './revocation.js';

/** Where a status stands in its server's history. */
export interface Position {
  policyVersion: number;
  size: number;
  /** In milliseconds. */
  issuedAt: number;
}

/** A checkpoint from any server's status. */
export interface SeenCheckpoint extends Checkpoint {
  note: string;
  issuedAt: number;
}

export interface SeenRevocation {
  id: Digest;
  server: string;
  digest: Digest | null;
  origin: string;
}

export interface Seen {
  /** Of this server's statuses. */
  positions: readonly Position[];
  checkpoints: readonly SeenCheckpoint[];
  revocations: readonly SeenRevocation[];
}

/** An honest replica can be behind for a moment, so asking again may help. */
export class Behind extends Refusal {}

export function olderThanSeen(what: string): Behind {
  return new Behind(
    'stale',
    `The registry served ${what} older than one that this machine has seen. If it was restored from a backup, a new policy must start a new log.`,
  );
}

/** The policy comes first, because a new log starts again from size one. */
export function comparePositions(a: Position, b: Position): number {
  return a.policyVersion - b.policyVersion || a.size - b.size || a.issuedAt - b.issuedAt;
}

export function checkNotBehind(position: Position, origin: string, seen: Seen): void {
  if (seen.positions.some((earlier) => comparePositions({ ...position, issuedAt: Infinity }, earlier) < 0)) {
    throw olderThanSeen('a status');
  }
  // A cached status trails the log's head, which another server's status may show, but only until its renewal.
  const trailsTooFar = ({ size, issuedAt }: SeenCheckpoint): boolean =>
    position.size < size && Math.abs(position.issuedAt - issuedAt) > STATUS_RENEWAL_MS + CLOCK_SKEW_MS;
  if (seen.checkpoints.some((checkpoint) => checkpoint.origin === origin && trailsTooFar(checkpoint))) {
    throw olderThanSeen('a checkpoint');
  }
}

export function checkNoneDropped(listed: readonly RevocationRef[], origin: string, seen: Seen): void {
  const ids = new Set(listed.map(({ id }) => id));
  if (seen.revocations.some((revocation) => revocation.origin === origin && !ids.has(revocation.id))) {
    throw new Behind(
      'invalid',
      'The status leaves out a revocation that this machine has seen. Tell your security team.',
    );
  }
}

/** A revocation once seen applies to every status, whether that lists it or not. */
export function withSeen(
  listed: readonly RevocationRef[],
  seen: readonly SeenRevocation[],
  policy: Policy,
): RevocationRef[] {
  const ids = new Set(listed.map(({ id }) => id));
  const unlisted = seen.filter(({ id }) => !ids.has(id));
  return [
    ...listed,
    ...unlisted.map(({ id, digest, origin }) => ({ id, digest, former: origin !== policy.log.origin })),
  ];
}
