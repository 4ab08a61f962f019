import { setImmediate as nextTurn } from 'node:timers/promises';
import { sql } from 'kysely';
import type { EntrySummary, HistoryQuery, Page } from '../../client/api/types.js';
import type { Digest } from '../../snapshot/snapshot.js';
import { DEFAULT_PAGE_ITEMS, ROWS_PER_SCAN } from '../limits.js';
import { decisionOf, loggedAtOf } from '../log/rows.js';
import type { View } from '../registry.js';
import { containing, numericCursor, pageOf } from './paging.js';
import { mayHold } from './sieve.js';

/** Newest first, within the current log. */
export async function listHistory({ db, head }: View, filter: HistoryQuery): Promise<Page<EntrySummary>> {
  const { server, digest, kind, search, cursor, limit = DEFAULT_PAGE_ITEMS } = filter;
  let query = db
    .selectFrom('entries')
    .select(['position', 'kind', 'server', 'digest', 'signer', 'search_text', 'decision', 'integrated_time']);
  if (server) query = query.where('server', '=', server);
  if (digest) query = query.where('digest', '=', digest as Digest);
  // The expression keeps SQLite on the server's index, where it would read every entry of that kind.
  if (kind) query = query.where(server ? sql`kind || ''` : 'kind', '=', kind);
  if (search) query = query.where(containing(search, 'server', 'digest', 'signer', 'search_text'));
  // Plain text is sought a stretch at a time, and statuses are served in between.
  const inStretches = (search || digest) && !server;
  const rows = [];
  let end = Math.min(head.size, cursor ? numericCursor(cursor) : Infinity);
  for (let start; end > 0 && rows.length <= limit; end = start) {
    start = inStretches ? Math.floor((end - 1) / ROWS_PER_SCAN) * ROWS_PER_SCAN : 0;
    const isWhole = inStretches && start + ROWS_PER_SCAN <= head.size;
    if (isWhole && search && !(await mayHold(db, head.log + start, search))) continue;
    const found = await query
      .where('position', '>=', head.log + start)
      .where('position', '<', head.log + end)
      .orderBy('position', 'desc')
      .limit(limit + 1)
      .execute();
    rows.push(...found);
    await nextTurn();
  }
  return pageOf(
    rows,
    limit,
    ({ position }) => position - head.log,
    (row) => ({
      index: row.position - head.log,
      kind: row.kind,
      server: row.server,
      digest: row.digest,
      signer: row.signer,
      reason: decisionOf(row)?.reason ?? row.search_text,
      loggedAt: loggedAtOf(row).toISOString(),
    }),
  );
}
