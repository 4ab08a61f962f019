// At no moment are both databases in service: the new one is held until the old one is closed for good.
import { randomUUID } from 'node:crypto';
import { UsageError } from '../../trust/errors.js';
import { isFounded, noRegistry, openExisting } from '../store/existing.js';
import { checkNotMoving, setHold, stateOf } from '../store/hold.js';
import { placeOf, type Location } from '../store/location.js';
import { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';
import { batchesOf, loadBatches } from './batches.js';
import { verifyRecord } from './verify.js';

/** Returns how many entries moved. If it was interrupted after it closed the old database, running it again finishes it. */
export async function move(from: Location, to: Location): Promise<number> {
  const source = await openExisting(from);
  if (!source) throw noRegistry(from);
  let target: Store | undefined;
  try {
    target = await Store.open(to);
    await moveBetween(source, target, placeOf(to));
    return (await stateOf(target.db)).entries;
  } finally {
    await Promise.all([source.close(), target?.close()]);
  }
}

async function moveBetween(source: Store, target: Store, place: string): Promise<void> {
  const [left, arrived] = [await stateOf(source.db), await stateOf(target.db)];
  const isCopied =
    left.hold === 'moved' && arrived.hold === 'arriving' && left.hold_note === arrived.hold_note;
  if (!isCopied) {
    // Asked before the lock too: if both are one database, the second lock would wait for the first.
    await checkVacant(target.db, place);
    await source.writeAtLength(async (old) => {
      await checkInService(old);
      const id = randomUUID();
      await target.writeAtLength(async (db) => {
        await checkVacant(db, place);
        await loadBatches(db, batchesOf(source, old));
        await verifyRecord(target, db, undefined);
        await setHold(db, 'arriving', id);
      });
      await setHold(old, 'moved', id);
    });
  }
  await target.writeAtLength((db) => setHold(db, null));
}

async function checkInService(db: Db): Promise<void> {
  const state = await stateOf(db);
  checkNotMoving(state);
  if (state.hold)
    throw new UsageError('The registry is read-only after a restore. Finish that, then move it.');
}

async function checkVacant(db: Db, place: string): Promise<void> {
  if (!(await isFounded(db))) return;
  throw new UsageError(
    `There is already a registry in ${place}, and a move replaces none. Name an empty database.`,
  );
}
