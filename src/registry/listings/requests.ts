import type { Page, RequestQuery, RequestSummary } from '../../client/api/types.js';
import type { Digest } from '../../snapshot/snapshot.js';
import { ruleFor } from '../../trust/rules.js';
import { DEFAULT_PAGE_ITEMS } from '../limits.js';
import { verdictsOf } from '../log/records.js';
import type { View } from '../registry.js';
import { containing, numericCursor, pageOf } from './paging.js';

/** One server's requests, and closed ones, come newest first. In the whole queue, tokens take turns. */
export async function listRequests(
  { db, head, now }: View,
  filter: RequestQuery,
): Promise<Page<RequestSummary>> {
  const { server, digest, search, cursor, state = 'pending', limit = DEFAULT_PAGE_ITEMS } = filter;
  const order = state === 'any' || server ? 'number' : 'priority';
  let query = db.selectFrom('requests').selectAll();
  if (state !== 'any') query = query.where('state', '=', state);
  if (server) query = query.where('server', '=', server);
  if (digest) query = query.where('digest', '=', digest as Digest);
  if (search) query = query.where(containing(search, 'search_text', 'digest'));
  if (cursor) query = query.where(order, '<', numericCursor(cursor));
  const rows = await query
    .orderBy(order, 'desc')
    .limit(limit + 1)
    .execute();
  const verdictOf = await verdictsOf(
    db,
    head,
    rows.map((row) => row.server),
    now,
  );
  return pageOf(
    rows,
    limit,
    (row) => row[order],
    (row) => {
      const { approved, partial } = verdictOf(row.server);
      const [furthest] = [...approved, ...partial]
        .filter((quorum) => quorum.digest === row.digest)
        .sort((a, b) => b.approvers.length - a.approvers.length);
      return {
        server: row.server,
        digest: row.digest,
        state: row.state,
        requester: row.requester,
        source: row.source,
        count: row.count,
        firstSeenAt: new Date(row.first_seen_at).toISOString(),
        lastSeenAt: new Date(row.last_seen_at).toISOString(),
        approvers: furthest?.approvers ?? [],
        quorum: ruleFor(head.policy, row.server)?.quorum ?? null,
      };
    },
  );
}
