// Whether a checkpoint is of the policy's log, and whether an entry that has no bundle stands under it.
import { checkInclusion } from '../log/check.js';
import { openCheckpoint, treeOf, type Checkpoint } from '../log/checkpoint.js';
import { decodeHashes, leafHash } from '../log/hash.js';
import { leafOf } from './entry.js';
import type { Envelope } from './envelope.js';
import { publicKeyOf } from './keys.js';
import type { Policy } from './policy.js';

/** Undefined unless the policy's log key signed the note, for the policy's log. */
export function checkpointUnder({ log }: Policy, note: string): Checkpoint | undefined {
  const checkpoint = openCheckpoint(note, publicKeyOf(log.key));
  return checkpoint?.origin === log.origin ? checkpoint : undefined;
}

/** For a policy or a usage commitment. A decision carries its proof in its bundle. */
export function isIncluded(
  { envelope, index, proof }: { envelope: Envelope; index: number; proof: string[] },
  checkpoint: Checkpoint,
): boolean {
  return checkInclusion(leafHash(leafOf({ envelope })), index, treeOf(checkpoint), decodeHashes(proof));
}
