import fc from 'fast-check';
import t from 'tap';
import { WholeTree } from '../../src/audit/tree.js';
import { InclusionCheck } from '../../src/log/check.js';
import { encodeHashes, leafHash } from '../../src/log/hash.js';
import { proveInclusion, rootAt } from '../../src/log/prove.js';

const leafAt = (index) => leafHash(Buffer.from(String(index)));

t.test('no earlier proof, true or false, changes the answer to a later one', async (t) => {
  const question = fc.record({ at: fc.nat(), step: fc.nat(), fault: fc.nat(4) });
  const property = fc.property(fc.integer({ min: 2, max: 40 }), fc.array(question), (size, questions) => {
    const tree = new WholeTree('example - 1');
    while (tree.size < size) tree.append(leafAt(tree.size));
    const check = new InclusionCheck({ size, root: rootAt(size, tree.hashOf) });
    return questions.every(({ at, step, fault }) => {
      const index = at % size;
      const proof = encodeHashes(proveInclusion(index, size, tree.hashOf));
      if (fault === 1) proof[step % proof.length] = leafAt(-1).toString('base64');
      if (fault === 2) proof[step % proof.length] += '=';
      const claimed = fault === 3 ? (index + 1) % size : index;
      return check.holds(leafAt(fault === 4 ? -1 : index), claimed, proof) === (fault === 0);
    });
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 200 }));
});
