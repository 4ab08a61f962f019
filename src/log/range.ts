import { joinSubtrees, nodeHash } from './hash.js';
import { rootSubtrees, type Subtree } from './prove.js';

export interface StoredSubtree extends Subtree {
  hash: Buffer;
}

/** The right edge of a tree: O(log n) hashes, enough to append leaves and compute the root. */
export class CompactRange {
  #size: number;
  readonly #hashes: Buffer[];

  /** `hashes` are those of `rootSubtrees(size)`, in that order. */
  constructor(size = 0, hashes: readonly Buffer[] = []) {
    if (hashes.length !== rootSubtrees(size).length) {
      throw new RangeError(`These are not the subtree hashes of a log of ${size} entries.`);
    }
    this.#size = size;
    this.#hashes = [...hashes];
  }

  get size(): number {
    return this.#size;
  }

  /** Returns the subtrees that this leaf completes, itself first. */
  append(leafHash: Buffer): StoredSubtree[] {
    let top: StoredSubtree = { level: 0, index: this.#size, hash: leafHash };
    const completed = [top];
    while (top.index % 2 === 1) {
      const left = this.#hashes.pop() as Buffer;
      top = { level: top.level + 1, index: (top.index - 1) / 2, hash: nodeHash(left, top.hash) };
      completed.push(top);
    }
    this.#hashes.push(top.hash);
    this.#size += 1;
    return completed;
  }

  root(): Buffer {
    return joinSubtrees(this.#hashes);
  }
}
