import { readPolicy, type Policy } from '../../trust/policy.js';
import type { Db } from '../store/tables.js';
import { entryOf } from './rows.js';

export interface LogSpan {
  /** The position of its first entry. */
  log: number;
  size: number;
  /** The one that started it. */
  policy: Policy;
}

/** Every log among the first `end` entries, oldest first. */
export async function logsBefore(db: Db, end: number): Promise<LogSpan[]> {
  const rows = await db
    .selectFrom('entries')
    .select(['log', 'entry'])
    .where('kind', '=', 'policy')
    .whereRef('position', '=', 'log')
    .where('position', '<', end)
    .orderBy('position')
    .execute();
  return rows.map((row, at) => ({
    log: row.log,
    size: (rows[at + 1]?.log ?? end) - row.log,
    policy: readPolicy(entryOf(row).envelope),
  }));
}
