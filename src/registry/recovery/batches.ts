// Every row of every table, in a form that either database takes.
import { tableShapes, type Row } from '../store/schema.js';
import type { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';
import { BATCH_BYTES, BATCH_VALUES } from './limits.js';

export interface Batch {
  table: string;
  rows: Row[];
}

/** `db` is a transaction of `store`. */
export async function* batchesOf(store: Store, db: Db): AsyncGenerator<Batch> {
  for (const shape of await tableShapes()) {
    let rows: Row[] = [];
    let bytes = 0;
    for await (const row of store.rowsOf(db, shape)) {
      rows.push(row);
      for (const value of Object.values(row)) bytes += typeof value === 'number' ? 8 : (value?.length ?? 0);
      if (bytes < BATCH_BYTES && rows.length * shape.columns.length < BATCH_VALUES) continue;
      yield { table: shape.name, rows };
      [rows, bytes] = [[], 0];
    }
    if (rows.length > 0) yield { table: shape.name, rows };
  }
}

/** Fills a database that holds no registry. The caller decides how it is held. */
export async function loadBatches(db: Db, batches: AsyncIterable<Batch>): Promise<void> {
  // The migrations give some tables a first row.
  for (const { name } of (await tableShapes()).reverse()) {
    if (name !== 'state') await db.deleteFrom(name as 'state').execute();
  }
  for await (const { table, rows } of batches) {
    // The state's row is the lock that this write holds, so it stays in place.
    if (table === 'state')
      await db
        .updateTable('state')
        .set({ ...rows[0] })
        .execute();
    else
      await db
        .insertInto(table as 'state')
        .values(rows as never)
        .execute();
  }
}
