import { createHash } from 'node:crypto';
import t from 'tap';
import { checkConsistency, checkInclusion } from '../../src/log/check.js';
import { leafHash, nodeHash } from '../../src/log/hash.js';
import * as prove from '../../src/log/prove.js';
import { CompactRange } from '../../src/log/range.js';
import { MemoryLog } from '../support/memory-log.js';

const LEAVES = 100;
const leaves = Array.from({ length: LEAVES }, (_, index) => Buffer.from(`leaf ${index}`));
const log = new MemoryLog(leaves);

/** RFC 6962's own definition. */
function rootOf(part) {
  if (part.length === 1) return leafHash(part[0]);
  const split = 2 ** Math.ceil(Math.log2(part.length) - 1);
  return nodeHash(rootOf(part.slice(0, split)), rootOf(part.slice(split)));
}
const trees = [
  undefined,
  ...leaves.map((_, at) => ({ size: at + 1, root: rootOf(leaves.slice(0, at + 1)) })),
];
const damage = (hash) => Buffer.concat([Buffer.of(hash[0] ^ 1), hash.subarray(1)]);
const spoilings = (proof) => [
  ...proof.map((hash, at) => proof.with(at, damage(hash))),
  [...proof, trees[1].root],
  ...(proof.length > 0 ? [proof.slice(1), proof.slice(0, -1)] : []),
];
/** Offers only the named subtrees, as the registry's one query does. */
const only = (subtrees) => (wanted) =>
  log.hashOf(subtrees.find(({ level, index }) => level === wanted.level && index === wanted.index));

t.test('a range resumed from stored hashes gives the same roots', async (t) => {
  const wrong = trees.slice(1).filter(({ size, root }) => {
    const range = new CompactRange(size - 1, prove.rootSubtrees(size - 1).map(log.hashOf));
    range.append(leafHash(leaves[size - 1]));
    return !range.root().equals(root) || !prove.rootAt(size, log.hashOf).equals(root);
  });
  t.same(wrong, []);
  t.throws(() => new CompactRange(3, []), RangeError);
});

t.test('every inclusion proof passes, and fails with any hash damaged', async (t) => {
  const wrong = [];
  for (const tree of trees.slice(1)) {
    for (let index = 0; index < tree.size; index++) {
      const leaf = leafHash(leaves[index]);
      const proof = prove.proveInclusion(index, tree.size, only(prove.inclusionSubtrees(index, tree.size)));
      const sound =
        checkInclusion(leaf, index, tree, proof) &&
        !checkInclusion(damage(leaf), index, tree, proof) &&
        !checkInclusion(leaf, index + 1, tree, proof) &&
        !checkInclusion(leaf, index, { ...tree, root: damage(tree.root) }, proof) &&
        !spoilings(proof).some((spoilt) => checkInclusion(leaf, index, tree, spoilt));
      if (!sound) wrong.push([index, tree.size]);
    }
  }
  t.same(wrong, []);
});

t.test('every consistency proof passes, and fails with any hash damaged', async (t) => {
  const wrong = [];
  for (const later of trees.slice(1)) {
    for (const earlier of trees.slice(1, later.size + 1)) {
      const proof = prove.proveConsistency(
        earlier.size,
        later.size,
        only(prove.consistencySubtrees(earlier.size, later.size)),
      );
      const sound =
        checkConsistency(earlier, later, proof) &&
        !checkConsistency({ ...earlier, root: damage(earlier.root) }, later, proof) &&
        !checkConsistency(earlier, { ...later, root: damage(later.root) }, proof) &&
        !spoilings(proof).some((spoilt) => checkConsistency(earlier, later, spoilt));
      if (!sound) wrong.push([earlier.size, later.size]);
    }
  }
  t.same(wrong, []);
});

t.test('a proof in a huge log reads few hashes, and a position outside the log is refused', async (t) => {
  const size = 2 ** 48 - 1;
  t.ok(prove.inclusionSubtrees(2 ** 40 + 5, size).length <= 96);
  t.ok(prove.consistencySubtrees(2 ** 40 + 5, size).length <= 96);
  for (const [low, high] of [
    [-1, 4],
    [5, 4],
    [1.5, 4],
    [NaN, 4],
    [1, Infinity],
  ]) {
    t.throws(() => prove.inclusionSubtrees(low, high), RangeError);
    t.throws(() => prove.consistencySubtrees(low, high), RangeError);
  }
});

t.test('hashes of other lengths, and sizes out of order, prove nothing', async (t) => {
  const [left, right] = leaves.slice(0, 2).map(leafHash);
  const [short, long] = [left.subarray(0, -1), Buffer.concat([left.subarray(-1), right])];
  t.notOk(checkInclusion(short, 0, trees[2], [long]));
  t.notOk(checkConsistency({ size: 1, root: short }, trees[2], [long]));
  t.throws(() => prove.rootSubtrees(-1), RangeError);
  t.notOk(checkConsistency(trees[2], trees[1], []));
  t.notOk(checkConsistency({ size: 0, root: new CompactRange().root() }, trees[1], []));
  t.same(new CompactRange().root(), createHash('sha256').digest());
});

t.test('a consistency proof leaves out the earlier root, as in the example of RFC 6962', async (t) => {
  const spansFrom = (size) => prove.consistencySpans(size, 7).map((span) => span.join('-'));
  t.same(spansFrom(3), ['2-3', '3-4', '0-2', '4-7']);
  t.same(spansFrom(4), ['4-7']);
  t.same(spansFrom(6), ['4-6', '6-7', '0-4']);
});

t.test('a leaf that is no hash is not in a tree, even as its root', async (t) => {
  const holds = (leaf) => checkInclusion(leaf, 0, { size: 1, root: leaf }, []);
  t.same([holds(leafHash(leaves[0])), holds(leaves[0])], [true, false]);
});
