import { checkConsistency, checkInclusion } from '../../../src/log/check.js';
import { openCheckpoint, treeOf } from '../../../src/log/checkpoint.js';
import { decodeHashes, leafHash } from '../../../src/log/hash.js';
import { CompactRange } from '../../../src/log/range.js';
import { leafOf } from '../../../src/trust/entry.js';
import { publicKeyOf } from '../../../src/trust/keys.js';
import { entriesOf } from '../../support/registry.js';

/** Reads the whole log in pages, and gives the tree after each entry. */
export async function replay(api) {
  const range = new CompactRange();
  const trees = [];
  for (let page; (page = await entriesOf(api, range.size, 7)).length > 0;) {
    for (const { index, entry } of page) {
      if (index !== range.size) throw new Error(`Entry ${index} stands where ${range.size} belongs.`);
      range.append(leafHash(leafOf(entry)));
      trees.push({ size: range.size, root: range.root() });
    }
  }
  return trees;
}

export async function log(t, start) {
  await t.test('every entry and every earlier size is proved against the checkpoint', async (t) => {
    const r = await start(t);
    for (let n = 0; n < 16; n++) await r.revoke(`server-${n}`);
    const trees = await replay(r.api);
    const head = treeOf(openCheckpoint(await r.api.checkpoint(), publicKeyOf(r.policy().log.key)));
    t.same(trees.at(-1), head);
    t.equal(head.size, 17);
    for (const [index, tree] of trees.entries()) {
      const { entry, proof, bundle } = await r.api.entry(index);
      t.ok(checkInclusion(leafHash(leafOf(entry)), index, head, decodeHashes(proof)));
      t.equal(bundle === null, index === 0);
      for (const later of [trees[Math.min(index + 3, 16)], head]) {
        const consistency = await r.api.consistency(tree.size, later.size);
        t.equal(consistency.root, tree.root.toString('base64'));
        t.ok(checkConsistency(tree, later, decodeHashes(consistency.proof)));
      }
    }
    await t.rejects(r.api.entry(17), { status: 404 });
    await t.rejects(r.api.consistency(1, 18), { status: 404 });
    await t.rejects(r.api.consistency(3, 2), { status: 400 });
    await t.rejects(r.api.consistency(0, 2), { status: 400 });
  });
}
