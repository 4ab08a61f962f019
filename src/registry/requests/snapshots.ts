import type { Digest } from '../../snapshot/snapshot.js';
import { Failure } from '../failure.js';
import type { Db } from '../store/tables.js';

export async function hasSnapshot(db: Db, digest: Digest): Promise<boolean> {
  return (
    (await db.selectFrom('snapshots').select('digest').where('digest', '=', digest).execute()).length > 0
  );
}

export async function storeSnapshot(db: Db, digest: Digest, bytes: Buffer): Promise<void> {
  await db
    .insertInto('snapshots')
    .values({ digest, bytes })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function readSnapshot(db: Db, digest: Digest): Promise<Buffer> {
  const row = await db
    .selectFrom('snapshots')
    .select('bytes')
    .where('digest', '=', digest)
    .executeTakeFirst();
  if (!row) throw missingSnapshot(digest);
  return row.bytes;
}

export function missingSnapshot(digest: Digest): Failure {
  return new Failure(
    404,
    'not-found',
    `The registry has no snapshot ${digest}. Run \`toolvouch capture\` first.`,
  );
}
