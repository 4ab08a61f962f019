import { leafHash } from '../../src/log/hash.js';
import { CompactRange } from '../../src/log/range.js';

/** A Merkle log that stores its subtree hashes as the registry does, in a Map. */
export class MemoryLog {
  range = new CompactRange();
  subtrees = new Map();
  hashOf = ({ level, index }) => this.subtrees.get(`${level}/${index}`);

  constructor(leaves = []) {
    for (const leaf of leaves) this.append(leaf);
  }

  append(leaf) {
    for (const { level, index, hash } of this.range.append(leafHash(leaf))) {
      this.subtrees.set(`${level}/${index}`, hash);
    }
  }
}
