import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { checkConsistency, checkInclusion } from '../../src/log/check.js';
import { decodeHashes } from '../../src/log/hash.js';
import { canonical } from '../../src/snapshot/json.js';

if (!process.env.TOOLVOUCH_TEST_DATA)
  throw new Error('Set TOOLVOUCH_TEST_DATA to the folder that holds vectors/.');
const vectors = join(process.env.TOOLVOUCH_TEST_DATA, 'vectors');
const read = (...path) => readFileSync(join(vectors, ...path), 'utf8');
const names = (folder) =>
  readdirSync(join(vectors, folder), { recursive: true }).filter((name) => name.endsWith('.json'));
const tree = (size, root) => ({ size, root: Buffer.from(root ?? '', 'base64') });

t.test('RFC 8785', async (t) => {
  t.equal(names('jcs/input').length, 6);
  for (const name of names('jcs/input')) {
    t.equal(canonical(JSON.parse(read('jcs/input', name))), read('jcs/output', name), name);
  }
});

const checks = {
  inclusion: (it, proof) =>
    checkInclusion(Buffer.from(it.leafHash ?? '', 'base64'), it.leafIdx, tree(it.treeSize, it.root), proof),
  consistency: (it, proof) => checkConsistency(tree(it.size1, it.root1), tree(it.size2, it.root2), proof),
};
for (const [kind, check] of Object.entries(checks)) {
  t.test(`RFC 6962 ${kind}`, async (t) => {
    t.equal(names(`merkle/${kind}`).length, 98);
    for (const name of names(`merkle/${kind}`)) {
      const vector = JSON.parse(read('merkle', kind, name));
      t.equal(check(vector, decodeHashes(vector.proof ?? [])), !vector.wantErr, name);
    }
  });
}
