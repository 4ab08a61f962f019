// The parts of the queue that a decision or a policy touches, inside its own write.
import { sql, type SqlBool } from 'kysely';
import type { RequestState } from '../../client/api/types.js';
import type { Digest } from '../../snapshot/snapshot.js';
import type { Tip } from '../log/heads.js';
import { recordOf } from '../log/records.js';
import { judge } from '../../trust/quorum.js';
import { prepared } from '../store/prepared.js';
import type { Db } from '../store/tables.js';
import type { RequestRow } from './tables.js';

const selectRequest = prepared((db, server: string, digest: Digest) =>
  db.selectFrom('requests').selectAll().where('digest', '=', digest).where('server', '=', server),
);
const setClosed = prepared((db, number: number, state: RequestState) =>
  db.updateTable('requests').set({ state, priority: number }).where('number', '=', number),
);

export async function requestOf(db: Db, server: string, digest: Digest): Promise<RequestRow | undefined> {
  return (await selectRequest(db, server, digest)).rows[0];
}

/** Closed requests take no turns, and are listed by age. */
export async function closeRequest(
  db: Db,
  { number }: Pick<RequestRow, 'number'>,
  state: Exclude<RequestState, 'pending'>,
): Promise<void> {
  await setClosed(db, number, state);
}

export async function addServer(db: Db, server: string): Promise<void> {
  await db
    .insertInto('servers')
    .values({ server })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** A policy that lowers a quorum approves digests with no new approval. */
export async function closeApprovedRequests(db: Db, head: Tip, now: Date): Promise<void> {
  const started = await db
    .selectFrom('requests')
    .select(['number', 'server', 'digest'])
    .where('state', '=', 'pending')
    .where(IS_SIGNED_FOR)
    .execute();
  for (const request of started) {
    const { approved } = judge(await recordOf(db, head, request.server, now, request.digest));
    if (approved.length > 0) await closeRequest(db, request, 'approved');
  }
}

/** Whether the log has a decision on the request at hand. */
export const IS_SIGNED_FOR = sql<SqlBool>`exists (
  select 1 from entries where entries.server = requests.server and entries.digest = requests.digest
)`;
