import { sql } from 'kysely';
import type { Page, PageQuery, ServerSummary } from '../../client/api/types.js';
import { DEFAULT_PAGE_ITEMS } from '../limits.js';
import { verdictsOf } from '../log/records.js';
import type { View } from '../registry.js';
import { containing, pageOf } from './paging.js';

export async function listServers({ db, head, now }: View, filter: PageQuery): Promise<Page<ServerSummary>> {
  const { search, cursor, limit = DEFAULT_PAGE_ITEMS } = filter;
  const pending = sql<number>`(select count(*) from requests where requests.server = servers.server and state = 'pending')`;
  let query = db.selectFrom('servers').select(['server', pending.as('pending')]);
  if (search) query = query.where(containing(search, 'server'));
  if (cursor) query = query.where('server', '>', cursor);
  const rows = await query
    .orderBy('server')
    .limit(limit + 1)
    .execute();
  const verdictOf = await verdictsOf(
    db,
    head,
    rows.map(({ server }) => server),
    now,
  );
  return pageOf(
    rows,
    limit,
    ({ server }) => server,
    (row) => ({
      ...row,
      approved: new Set(verdictOf(row.server).approved.map(({ digest }) => digest)).size,
    }),
  );
}
