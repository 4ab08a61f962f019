import type { Checkpoint } from '../log/checkpoint.js';
import { EMPTY_ROOT } from '../log/hash.js';
import { rootAt, type HashOf } from '../log/prove.js';
import { CompactRange } from '../log/range.js';

const HASH_BYTES = EMPTY_ROOT.length;
const HASHES_PER_BLOCK = 1024;

/** One log's whole Merkle tree, packed into 64 bytes an entry. */
export class WholeTree {
  readonly #edge = new CompactRange();
  readonly #levels: Buffer[][] = [];

  constructor(readonly origin: string) {}

  get size(): number {
    return this.#edge.size;
  }

  append(leafHash: Buffer): void {
    for (const { level, index, hash } of this.#edge.append(leafHash))
      hash.copy(this.hashOf({ level, index }));
  }

  readonly hashOf: HashOf = ({ level, index }) => {
    const blocks = (this.#levels[level] ??= []);
    const block = (blocks[Math.floor(index / HASHES_PER_BLOCK)] ??= Buffer.alloc(
      HASHES_PER_BLOCK * HASH_BYTES,
    ));
    const start = (index % HASHES_PER_BLOCK) * HASH_BYTES;
    return block.subarray(start, start + HASH_BYTES);
  };

  /** In base64. Undefined past the end. */
  rootAt(size: number): string | undefined {
    return size <= this.size ? rootAt(size, this.hashOf).toString('base64') : undefined;
  }

  /** Whether this log began as the checkpoint says. */
  extends({ origin, size, root }: Checkpoint): boolean {
    return origin === this.origin && this.rootAt(size) === root;
  }
}
