import type { KeyObject } from 'node:crypto';
import { checkConsistency } from './check.js';
import { openCheckpoint, ROOT, treeOf, type Checkpoint } from './checkpoint.js';
import { decodeHashes } from './hash.js';
import type { Consistency } from './prove.js';

export const FORK_FORMAT = 'toolvouch.fork/v1';

/** Two signed checkpoints of one log that cannot both be true. Checking it takes only the log's public keys. */
export interface ForkEvidence {
  format: typeof FORK_FORMAT;
  earlier: string;
  later: string;
  /** Where the sizes differ: proves that the later tree began with another root than the earlier one. */
  consistency?: Consistency;
}

/** A proof that fails shows nothing either way, since anyone can make one. That is `unproven`. */
export function compareCheckpoints(
  earlier: Checkpoint,
  later: Checkpoint,
  consistency?: Consistency,
): 'consistent' | 'forked' | 'unproven' {
  if (earlier.origin !== later.origin) return 'unproven';
  if (earlier.size === later.size) return earlier.root === later.root ? 'consistent' : 'forked';
  if (!consistency || !ROOT.test(consistency.root)) return 'unproven';
  const { root, proof } = consistency;
  if (!checkConsistency(treeOf({ ...earlier, root }), treeOf(later), decodeHashes(proof))) return 'unproven';
  return root === earlier.root ? 'consistent' : 'forked';
}

/** It takes several keys because the log's key may have been rotated between the two checkpoints. */
export function provesFork(evidence: ForkEvidence, logKeys: readonly KeyObject[]): boolean {
  const [earlier, later] = [evidence.earlier, evidence.later].map((note) =>
    logKeys.map((key) => openCheckpoint(note, key)).find(Boolean),
  );
  return !!earlier && !!later && compareCheckpoints(earlier, later, evidence.consistency) === 'forked';
}
