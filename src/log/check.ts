import { EMPTY_ROOT, nodeHash } from './hash.js';
import { areOrdered, consistencySpans, inclusionSpans } from './prove.js';

export interface Tree {
  size: number;
  root: Buffer;
}

/** Whether `leaf`, a leaf hash, stands at `index` in the tree. */
export function checkInclusion(leaf: Buffer, index: number, tree: Tree, proof: readonly Buffer[]): boolean {
  if (!areOrdered(index, tree.size - 1) || !areHashes([leaf, ...proof])) return false;
  const spans = inclusionSpans(index, tree.size);
  if (spans.length !== proof.length) return false;
  const isLeft = spans.map(([start]) => start < index);
  return proof
    .reduce((hash, sibling, step) => (isLeft[step] ? nodeHash(sibling, hash) : nodeHash(hash, sibling)), leaf)
    .equals(tree.root);
}

/** Whether `later` holds the leaves of `earlier`, unchanged and first. An empty tree proves nothing, so it fails. */
export function checkConsistency(earlier: Tree, later: Tree, proof: readonly Buffer[]): boolean {
  if (!areOrdered(earlier.size - 1, later.size - 1) || !areHashes(proof)) return false;
  const spans = consistencySpans(earlier.size, later.size);
  if (spans.length !== proof.length) return false;
  let earlierRoot = earlier.root;
  let laterRoot = earlier.root;
  for (const [step, hash] of proof.entries()) {
    const end = spans[step]?.[1] ?? 0;
    if (end === earlier.size) {
      earlierRoot = laterRoot = hash;
    } else if (end < earlier.size) {
      earlierRoot = nodeHash(hash, earlierRoot);
      laterRoot = nodeHash(hash, laterRoot);
    } else {
      laterRoot = nodeHash(laterRoot, hash);
    }
  }
  return earlierRoot.equals(earlier.root) && laterRoot.equals(later.root);
}

function areHashes(hashes: readonly Buffer[]): boolean {
  return hashes.every((hash) => hash.length === EMPTY_ROOT.length);
}
