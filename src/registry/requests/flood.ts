import type { Db } from '../store/tables.js';
import { IS_SIGNED_FOR } from './queue.js';

/** Drops a token's waiting requests, and the snapshots and names that only they used. Returns how many. */
export async function dropRequestsOf(db: Db, tokenId: string): Promise<number> {
  const dropped = await db
    .deleteFrom('requests')
    .where('token_id', '=', tokenId)
    .where('state', '=', 'pending')
    .where((eb) => eb.not(IS_SIGNED_FOR))
    .returning(['server', 'digest'])
    .execute();
  // Another server's approval may rest on the same snapshot.
  const signed = await db
    .selectFrom('entries')
    .select('digest')
    .distinct()
    .where('kind', '=', 'approval')
    .execute();
  const kept = new Set(signed.map(({ digest }) => digest));
  for (const { server, digest } of dropped) {
    if (!kept.has(digest))
      await db
        .deleteFrom('snapshots')
        .where('digest', '=', digest)
        .where((eb) =>
          eb.not(eb.exists(eb.selectFrom('requests').select('number').where('digest', '=', digest))),
        )
        .execute();
    await db
      .deleteFrom('servers')
      .where('server', '=', server)
      .where((eb) =>
        eb.not(eb.exists(eb.selectFrom('requests').select('number').where('server', '=', server))),
      )
      .where((eb) =>
        eb.not(eb.exists(eb.selectFrom('entries').select('position').where('server', '=', server))),
      )
      .execute();
  }
  return dropped.length;
}
