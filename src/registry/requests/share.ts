// What keeps one token from burying the queue or filling the disk.
import { sql } from 'kysely';
import { Failure } from '../failure.js';
import { QUEUE_RETRY_SECONDS, QUEUE_SHARE, REQUESTS_PER_TURN } from '../limits.js';
import type { Db } from '../store/tables.js';
import type { TokenRow } from '../tokens/tables.js';

/** More than there will ever be requests, so that the turn decides first and the age second. */
const TURN_WEIGHT = 1e11;

/** The number and priority of a further request from `token`. Refuses when the token has used its share. */
export async function placeInQueue(
  db: Db,
  token: Pick<TokenRow, 'id' | 'role'>,
  server: string,
  size: number,
): Promise<{ number: number; priority: number }> {
  const share = token.role === 'agent' ? QUEUE_SHARE.agent : QUEUE_SHARE.person;
  const used = await db
    .selectFrom('requests')
    .select([
      sql<number>`count(*)`.as('requests'),
      sql<number>`count(*) filter (where server = ${server})`.as('perServer'),
      sql<number>`coalesce(sum(size), 0)`.as('bytes'),
      sql<number>`(select coalesce(max(number), 0) from requests)`.as('newest'),
    ])
    .where('token_id', '=', token.id)
    .where('state', '=', 'pending')
    .executeTakeFirstOrThrow();
  if (used.perServer >= share.perServer) throw shareUsed(`${share.perServer} requests for this server`);
  if (used.requests >= share.requests) throw shareUsed(`${share.requests} requests`);
  if (used.bytes + size > share.bytes) throw shareUsed(`${share.bytes / 2 ** 20} MiB of snapshots`);
  const number = used.newest + 1;
  return { number, priority: number - Math.floor(used.requests / REQUESTS_PER_TURN) * TURN_WEIGHT };
}

function shareUsed(limit: string): Failure {
  const message = `One token may have at most ${limit} waiting for review. Ask a reviewer to approve or reject some.`;
  return new Failure(429, 'queue-full', message, QUEUE_RETRY_SECONDS);
}
