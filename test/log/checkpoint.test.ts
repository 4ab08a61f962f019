import { createPublicKey } from 'node:crypto';
import fc from 'fast-check';
import t from 'tap';
import { newOrigin, openCheckpoint, parseCheckpoint, signCheckpoint } from '../../src/log/checkpoint.js';
import { FORK_FORMAT, provesFork } from '../../src/log/fork.js';
import { answerConsistency, rootAt } from '../../src/log/prove.js';
import { newKey } from '../support/ledger.js';
import { MemoryLog } from '../support/memory-log.js';

const key = newKey();
const publicKey = createPublicKey(key);
const origin = newOrigin('team@example');
const logOf = (text) => new MemoryLog([...text].map((letter) => Buffer.from(letter)));
const checkpointOf = (log, size) => ({ origin, size, root: rootAt(size, log.hashOf).toString('base64') });
const noteOf = (log, size) => signCheckpoint(checkpointOf(log, size), key);
const honest = logOf('abcdefg');
const forked = logOf('abXdefg');

t.test('a checkpoint opens only under its key, with one signature line', async (t) => {
  const note = noteOf(honest, 7);
  t.same(openCheckpoint(note, publicKey), checkpointOf(honest, 7));
  t.equal(openCheckpoint(note, createPublicKey(newKey())), undefined);
  t.equal(openCheckpoint(note.replace('\n7\n', '\n8\n'), publicKey), undefined);
  t.equal(parseCheckpoint(note.replace('\n7\n', '\n07\n')), undefined);
  t.equal(parseCheckpoint(note + note.slice(note.indexOf('—'))), undefined);
  t.equal(parseCheckpoint(note.replace(/ - \d+/, ' - x')), undefined);
  t.equal(parseCheckpoint(note.replace('=\n\n', '\n\n')), undefined);
  const otherHint = note.replace(/(— \S+ )(.)/, (all, start, first) => start + (first === 'A' ? 'B' : 'A'));
  t.equal(openCheckpoint(otherHint, publicKey), undefined);
  t.equal(parseCheckpoint(note.replace('— team', '— other')), undefined);
});

t.test('no edit of a note opens as another checkpoint', async (t) => {
  const note = noteOf(honest, 7);
  const expected = JSON.stringify(checkpointOf(honest, 7));
  const edits = fc.property(
    fc.nat(note.length),
    fc.nat(3),
    fc.string({ unit: 'binary', maxLength: 3 }),
    (at, cut, text) => {
      const opened = openCheckpoint(note.slice(0, at) + text + note.slice(at + cut), publicKey);
      return opened === undefined || JSON.stringify(opened) === expected;
    },
  );
  t.doesNotThrow(() => fc.assert(edits, { seed: 1, numRuns: 2000 }));
});

t.test('fork evidence stands alone, and cannot be made against an honest log', async (t) => {
  const proves = (earlier, later, consistency = undefined, keys = [publicKey]) =>
    provesFork({ format: FORK_FORMAT, earlier, later, consistency }, keys);
  t.ok(proves(noteOf(honest, 5), noteOf(forked, 5)));
  t.notOk(proves(noteOf(honest, 5), noteOf(forked, 5), undefined, [createPublicKey(newKey())]));
  t.notOk(proves(noteOf(honest, 5), noteOf(honest, 5)));
  t.notOk(
    proves(noteOf(honest, 5), signCheckpoint({ ...checkpointOf(forked, 5), origin: newOrigin('next') }, key)),
  );
  t.notOk(proves(noteOf(honest, 5), signCheckpoint(checkpointOf(forked, 5), newKey())));
  t.notOk(proves(signCheckpoint(checkpointOf(forked, 5), newKey()), noteOf(honest, 5)));
  const { root, proof } = answerConsistency(3, 7, honest.hashOf);
  t.notOk(
    proves(noteOf(honest, 3), noteOf(honest, 7), { root: root.slice(0, -1), proof }),
    'a root spelt another way',
  );
  for (const size of [3, 4, 6]) {
    t.ok(proves(noteOf(honest, size), noteOf(forked, 7), answerConsistency(size, 7, forked.hashOf)));
    t.notOk(proves(noteOf(honest, size), noteOf(honest, 7), answerConsistency(size, 7, honest.hashOf)));
    t.notOk(proves(noteOf(honest, size), noteOf(honest, 7), answerConsistency(size, 7, forked.hashOf)));
    t.notOk(proves(noteOf(honest, size), noteOf(forked, 7)));
  }
});
