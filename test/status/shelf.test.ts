import fs, { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename } from 'node:path';
import { mock } from 'node:test';
import t from 'tap';
import { MAX_LISTINGS } from '../../src/client/status/limits.js';
import { bestOf, Shelf } from '../../src/client/status/shelf.js';
import { scratch } from '../support/cli.js';

const [all, none] = [() => true, () => false];
function recordsIn(folder) {
  const shelf = new Shelf(folder);
  shelf.read();
  return shelf.records.sort();
}

/** Runs `meanwhile` after each listing of a folder, as another process might. */
function afterListing(t, meanwhile) {
  const list = fs.readdirSync;
  const listings = mock.method(fs, 'readdirSync', (folder) => {
    const names = list(folder);
    meanwhile();
    return names;
  }).mock;
  syncBuiltinESMExports();
  t.teardown(() => (listings.restore(), syncBuiltinESMExports()));
  return listings;
}

t.test('a record replaces only those that its writer names, once it is on disk', async (t) => {
  const folder = scratch(t);
  const shelf = new Shelf(folder);
  for (const record of [1, 2, 3]) await shelf.put(record, none);
  await shelf.put(3, (other) => other !== 2);
  t.same(
    [shelf.records, recordsIn(folder)],
    [
      [2, 3],
      [2, 3],
    ],
  );

  // A folder in the file's place makes the write fail, and is unreadable too.
  mkdirSync(shelf.pathOf(4));
  await shelf.put(4, all);
  shelf.read();
  t.same([shelf.records, recordsIn(folder)], [[4], [2, 3]]);
});

t.test('a file that is damaged, or still being written, counts as absent', async (t) => {
  const folder = scratch(t);
  const shelf = new Shelf(folder);
  writeFileSync(shelf.pathOf(1), '2');
  writeFileSync(`${shelf.pathOf(3)}.tmp`, '3');
  t.same(recordsIn(folder), []);
  await shelf.put(1, none);
  t.same(recordsIn(folder), [1]);
});

t.test('a record that another process writes again is read again', async (t) => {
  const folder = scratch(t);
  const shelf = new Shelf(folder);
  await shelf.put(1, none);
  await shelf.put(2, all);
  shelf.read();
  t.same(readdirSync(folder), [basename(shelf.pathOf(2))]);
  await new Shelf(folder).put(1, none);
  shelf.read();
  t.same(shelf.records, [2, 1]);
});

t.test('the best record does not depend on the order', async (t) => {
  const records = [
    [2, 'a'],
    [1, 'z'],
    [2, 'b'],
  ];
  for (const order of [records, records.toReversed()])
    t.same(
      bestOf(order, (a, b) => a[0] - b[0]),
      [2, 'b'],
    );
});

t.test('a worse record never wins by the rule for ties', async (t) => {
  t.equal(
    bestOf([10, 9], (a, b) => a - b),
    10,
  );
});

t.test('a record that is replaced while the folder is read is not lost', async (t) => {
  const folder = scratch(t);
  const shelf = new Shelf(folder);
  await shelf.put(1, none);
  const listings = afterListing(t, () => {
    writeFileSync(shelf.pathOf(2), '2');
    rmSync(shelf.pathOf(1), { force: true });
  });
  t.same(recordsIn(folder), [2]);
  t.equal(listings.callCount(), 2);
});

t.test('a file that can never be read costs a bounded number of listings', async (t) => {
  const folder = scratch(t);
  mkdirSync(new Shelf(folder).pathOf(1));
  const listings = afterListing(t, () => {});
  t.same(recordsIn(folder), []);
  t.equal(listings.callCount(), MAX_LISTINGS);
});
