import { sql } from 'kysely';
import type { Page, ProvedEntry, StoredEntry } from '../../client/api/types.js';
import { encodeHashes } from '../../log/hash.js';
import { answerConsistency, consistencySubtrees, rootSubtrees, type Consistency } from '../../log/prove.js';
import { loggedBundle } from '../../trust/bundle.js';
import { Failure } from '../failure.js';
import { MAX_PAGE_BYTES } from '../limits.js';
import type { Db } from '../store/tables.js';
import type { Head } from './heads.js';
import { storedEntry } from './rows.js';
import { loadHashes, loadProofs, signedCheckpoint } from './tree.js';

export async function checkpointOf(db: Db, head: Head): Promise<string> {
  return signedCheckpoint(head, await loadProofs(db, head, []));
}

export async function consistencyOf(db: Db, head: Head, from: number, to: number): Promise<Consistency> {
  if (from < 1 || from > to)
    throw new Failure(400, 'malformed', '"from" must be at least 1, and at most "to".');
  if (to > head.size) throw pastTheEnd(head);
  return answerConsistency(
    from,
    to,
    await loadHashes(db, head.log, [...rootSubtrees(from), ...consistencySubtrees(from, to)]),
  );
}

export async function provedEntry(db: Db, head: Head, index: number): Promise<ProvedEntry> {
  if (index >= head.size) throw pastTheEnd(head);
  const row = await db
    .selectFrom('entries')
    .selectAll()
    .where('position', '=', head.log + index)
    .executeTakeFirstOrThrow();
  const stored = storedEntry(row);
  const proofs = await loadProofs(db, head, [index]);
  const checkpoint = signedCheckpoint(head, proofs);
  const proof = proofs.of(index);
  const bundle = row.decision && loggedBundle({ ...stored, proof }, checkpoint, head.key);
  return { ...stored, checkpoint, proof: encodeHashes(proof), bundle };
}

/** Entries in order from `start`. A page of large entries is shorter than `limit`. */
export async function entriesFrom(
  db: Db,
  { log, size }: Pick<Head, 'log' | 'size'>,
  start: number,
  limit: number,
): Promise<Page<StoredEntry>> {
  const following = db
    .selectFrom('entries')
    .where('position', '>=', log + start)
    .where('position', '<', log + size)
    .orderBy('position');
  const lengths = await following
    .select(sql<number>`length(entry)`.as('length'))
    .limit(limit)
    .execute();
  let end = start;
  let bytes = 0;
  for (const { length } of lengths) {
    if (bytes >= MAX_PAGE_BYTES) break;
    bytes += length;
    end += 1;
  }
  return {
    items: (
      await following
        .selectAll()
        .limit(end - start)
        .execute()
    ).map(storedEntry),
    next: end < size ? String(end) : null,
  };
}

function pastTheEnd({ size }: Head): Failure {
  return new Failure(404, 'not-found', `The log has only ${size} entries.`);
}
