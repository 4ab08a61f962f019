// Quorums are judged as they are read, so that a listing follows the current policy and the clock.
import { sql, type SqlBool } from 'kysely';
import type { ApprovalQuery, ApprovalSummary, Page } from '../../client/api/types.js';
import { isReached, type Quorum } from '../../trust/quorum.js';
import { DEFAULT_PAGE_ITEMS, MAX_SCANS_PER_PAGE } from '../limits.js';
import { verdictsOf, type StoredApproval } from '../log/records.js';
import { lapseOf } from '../log/rows.js';
import type { View } from '../registry.js';
import { containing, numericCursor } from './paging.js';

/** A place in the listing, and which of its server's quorums stand there. */
interface Candidate {
  cursor: string;
  server: string;
  holds: (quorum: Quorum<StoredApproval>) => boolean;
}

/** A page ends between servers, so it may hold a few more than `limit`. */
export async function listApprovals(view: View, filter: ApprovalQuery): Promise<Page<ApprovalSummary>> {
  const { digest, state, expiresBefore, limit = DEFAULT_PAGE_ITEMS } = filter;
  const count = Math.max(limit, DEFAULT_PAGE_ITEMS) + 1;
  const items: ApprovalSummary[] = [];
  let { cursor } = filter;
  for (let scans = 0; scans < MAX_SCANS_PER_PAGE; scans++) {
    const candidates = await (expiresBefore ? byExpiry : byName)(view, { ...filter, cursor }, count);
    const verdictOf = await verdictsOf(
      view.db,
      view.head,
      candidates.map(({ server }) => server),
      view.now,
    );
    for (const candidate of candidates) {
      if (items.length >= limit) return { items, next: cursor ?? null };
      const { approved, partial } = verdictOf(candidate.server);
      for (const quorum of [...approved, ...partial].filter(candidate.holds)) {
        const item = summaryOf(candidate.server, quorum);
        if ((digest ?? item.digest) === item.digest && (state ?? item.state) === item.state) items.push(item);
      }
      cursor = candidate.cursor;
    }
    if (candidates.length < count) return { items, next: null };
  }
  return { items, next: cursor ?? null };
}

async function byName(
  { db, now }: View,
  { server, search, cursor, state }: ApprovalQuery,
  count: number,
): Promise<Candidate[]> {
  const short = db
    .selectFrom('shortfalls')
    .select('server')
    .where('begins', '<=', now.getTime())
    .where('ends', '>', now.getTime());
  const named = state === 'partial' ? short : db.selectFrom('entries').select('server').distinct();
  let query = (named as typeof short).where('server', '>', cursor ?? '');
  if (server) query = query.where('server', '=', server);
  if (search) query = query.where(containing(search, 'server'));
  const rows = await query.orderBy('server').limit(count).execute();
  return rows.map((row) => ({ cursor: row.server, server: row.server, holds: () => true }));
}

/** A quorum stands at the first of its approvals whose lapse ends it. */
async function byExpiry({ db, head, now }: View, filter: ApprovalQuery, count: number): Promise<Candidate[]> {
  const { server, search, cursor, expiresBefore = '' } = filter;
  const [lapse = 0, position = 0] = cursor?.split('_').map(numericCursor) ?? [];
  let query = db
    .selectFrom('entries')
    .select(['server', 'lapses_at', 'position'])
    .where('lapses_at', '>', Math.max(now.getTime(), lapse - 1))
    .where('lapses_at', '<', Date.parse(expiresBefore))
    .where(sql<SqlBool>`(lapses_at > ${lapse} or ${sql.ref('position')} > ${position})`);
  if (server) query = query.where('server', '=', server);
  if (search) query = query.where(containing(search, 'server'));
  const rows = await query
    .orderBy('lapses_at')
    .orderBy('position')
    .limit(count)
    .$narrowType<{ server: string; lapses_at: number }>()
    .execute();
  return rows.map((row) => ({
    cursor: `${row.lapses_at}_${row.position}`,
    server: row.server,
    holds: ({ approvals, expiresAt }) =>
      approvals.find(({ approval }) => lapseOf(approval, head.policy) === expiresAt.getTime())?.position ===
      row.position,
  }));
}

function summaryOf(
  server: string,
  { digest, terms, approvers, needed, signedAt, expiresAt }: Quorum,
): ApprovalSummary {
  return {
    server,
    digest,
    terms,
    state: isReached({ approvers, needed }) ? 'approved' : 'partial',
    approvers,
    quorum: needed,
    signedAt: signedAt.toISOString(),
    expiresAt: expiresAt.toISOString(),
  };
}
