import { ROOT } from './checkpoint.js';
import { EMPTY_ROOT, encodeHashes, nodeHash } from './hash.js';
import { areOrdered, consistencySpans, inclusionSpans } from './prove.js';

export interface Tree {
  size: number;
  root: Buffer;
}

/** Whether `leaf`, a leaf hash, stands at `index` in the tree. */
export function checkInclusion(leaf: Buffer, index: number, tree: Tree, proof: readonly Buffer[]): boolean {
  return new InclusionCheck(tree).holds(leaf, index, encodeHashes(proof));
}

/** For many proofs in one tree. Neighbours share most of their paths, so it keeps the last node of each step. */
export class InclusionCheck {
  readonly #size: number;
  readonly #root: string;
  readonly #nodes: { left: string; right: string; hash: string }[] = [];

  constructor({ size, root }: Tree) {
    this.#size = size;
    this.#root = root.toString('base64');
  }

  /** The proof is in base64. */
  holds(leaf: Buffer, index: number, proof: readonly string[]): boolean {
    if (!areOrdered(index, this.#size - 1) || !areHashes([leaf])) return false;
    const spans = inclusionSpans(index, this.#size);
    if (spans.length !== proof.length) return false;
    let hash = leaf.toString('base64');
    for (let step = 0; step < proof.length; step++) {
      const sibling = proof[step] as string;
      const isLeft = (spans[step]?.[0] as number) < index;
      const left = isLeft ? sibling : hash;
      const right = isLeft ? hash : sibling;
      let node = this.#nodes[step];
      if (node?.left !== left || node.right !== right) {
        if (!ROOT.test(sibling)) return false;
        const joined = nodeHash(Buffer.from(left, 'base64'), Buffer.from(right, 'base64'));
        node = this.#nodes[step] = { left, right, hash: joined.toString('base64') };
      }
      hash = node.hash;
    }
    return hash === this.#root;
  }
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
