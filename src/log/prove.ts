// Proofs from stored hashes. Each `…Subtrees` function names the O(log n) hashes that its prover reads.
// Sizes pass 2^32, so there is no bit arithmetic in this folder.
import { encodeHashes, joinSubtrees } from './hash.js';

/** The complete subtree over the 2^level leaves from index * 2^level. Its hash never changes. */
export interface Subtree {
  level: number;
  index: number;
}

export type HashOf = (subtree: Subtree) => Buffer;

/** The root of an earlier tree, and the proof that a later tree extends it. Hashes are base64. */
export interface Consistency {
  root: string;
  proof: string[];
}

type Span = readonly [start: number, end: number];

export function rootSubtrees(size: number): Subtree[] {
  checkOrder(0, size);
  return subtreesOf([0, size]);
}

export function inclusionSubtrees(index: number, size: number): Subtree[] {
  return inclusionSpans(index, size).flatMap(subtreesOf);
}

export function consistencySubtrees(from: number, to: number): Subtree[] {
  return consistencySpans(from, to).flatMap(subtreesOf);
}

export function rootAt(size: number, hashOf: HashOf): Buffer {
  return joinSubtrees(rootSubtrees(size).map(hashOf));
}

export function proveInclusion(index: number, size: number, hashOf: HashOf): Buffer[] {
  return inclusionSpans(index, size).map((span) => joinSubtrees(subtreesOf(span).map(hashOf)));
}

export function proveConsistency(from: number, to: number, hashOf: HashOf): Buffer[] {
  return consistencySpans(from, to).map((span) => joinSubtrees(subtreesOf(span).map(hashOf)));
}

/** Naming the earlier root turns a disagreement into evidence: see fork.ts. */
export function answerConsistency(from: number, to: number, hashOf: HashOf): Consistency {
  return {
    root: rootAt(from, hashOf).toString('base64'),
    proof: encodeHashes(proveConsistency(from, to, hashOf)),
  };
}

/** RFC 6962, section 2.1.1: the siblings of a leaf's ancestors, from the leaf up. */
export function inclusionSpans(index: number, size: number): Span[] {
  checkOrder(index, size - 1);
  return descend(index + 1, size, ([start, end]) => end - start === 1).siblings;
}

/** RFC 6962, section 2.1.2. The checker holds the earlier root, so the proof never repeats it. */
export function consistencySpans(from: number, to: number): Span[] {
  checkOrder(from - 1, to - 1);
  const { reached, siblings } = descend(from, to, ([, end]) => end === from);
  return reached[0] === 0 ? siblings : [reached, ...siblings];
}

/** Walks from the root towards the last of the first `count` leaves. */
function descend(
  count: number,
  size: number,
  stop: (span: Span) => boolean,
): { reached: Span; siblings: Span[] } {
  const siblings: Span[] = [];
  let reached: Span = [0, size];
  while (!stop(reached)) {
    const [start, end]: Span = reached;
    const middle: number = start + 2 ** levelWithin(end - start - 1);
    siblings.push(count <= middle ? [middle, end] : [start, middle]);
    reached = count <= middle ? [start, middle] : [middle, end];
  }
  return { reached, siblings: siblings.reverse() };
}

function subtreesOf([start, end]: Span): Subtree[] {
  const subtrees: Subtree[] = [];
  for (let at = start; at < end;) {
    const level = levelWithin(end - at);
    subtrees.push({ level, index: at / 2 ** level });
    at += 2 ** level;
  }
  return subtrees;
}

/** The level of the largest complete subtree with at most this many leaves. */
function levelWithin(leaves: number): number {
  return leaves < 2 ** 32 ? 31 - Math.clz32(leaves) : 32 + levelWithin(Math.floor(leaves / 2 ** 32));
}

export function areOrdered(low: number, high: number): boolean {
  return Number.isSafeInteger(low) && Number.isSafeInteger(high) && low >= 0 && low <= high;
}

function checkOrder(low: number, high: number): void {
  if (!areOrdered(low, high)) throw new RangeError('The position lies outside the log.');
}
