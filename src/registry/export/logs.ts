import type { Db } from '../store/tables.js';

export interface LogSpan {
  /** The position of its first entry. */
  log: number;
  size: number;
}

/** Every log among the first `end` entries, oldest first. */
export async function logsBefore(db: Db, end: number): Promise<LogSpan[]> {
  const rows = await db
    .selectFrom('entries')
    .select('log')
    .distinct()
    .where('kind', '=', 'policy')
    .where('position', '<', end)
    .execute();
  const starts = rows.map(({ log }) => log).sort((a, b) => a - b);
  return starts.map((log, at) => ({ log, size: (starts[at + 1] ?? end) - log }));
}
