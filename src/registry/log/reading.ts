import { sql, type SelectQueryBuilder } from 'kysely';
import type { Page, ProvedEntry, StoredEntry } from '../../client/api/types.js';
import { encodeHashes } from '../../log/hash.js';
import { answerConsistency, consistencySubtrees, rootSubtrees, type Consistency } from '../../log/prove.js';
import { loggedBundle } from '../../trust/bundle.js';
import { Failure } from '../failure.js';
import { MAX_PAGE_BYTES } from '../limits.js';
import type { Db, Tables } from '../store/tables.js';
import type { Head } from './heads.js';
import { storedEntry } from './rows.js';
import type { EntryRow } from './tables.js';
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
  const rows = await pageOfRows(db, log + start, log + Math.min(start + limit, size));
  const end = start + rows.length;
  return { items: rows.map(storedEntry), next: end < size ? String(end) : null };
}

/** From the position `start`, and short of `end`. */
export async function pageOfRows(db: Db, start: number, end: number): Promise<EntryRow[]> {
  return between(db, start, await pageEnd(db, start, end))
    .selectAll()
    .execute();
}

/** Where a page from the position `start` ends: at `end`, or sooner if its entries are large. */
export async function pageEnd(db: Db, start: number, end: number): Promise<number> {
  const rows = await between(db, start, end)
    .select(sql<number>`length(entry)`.as('length'))
    .execute();
  if (rows.length < end - start)
    throw new Error('The database has lost entries of the log. Restore it from a backup.');
  let bytes = 0;
  return start + (rows.findIndex(({ length }) => (bytes += length) >= MAX_PAGE_BYTES) + 1 || rows.length);
}

function between(db: Db, start: number, end: number): SelectQueryBuilder<Tables, 'entries', object> {
  return db
    .selectFrom('entries')
    .where('position', '>=', start)
    .where('position', '<', end)
    .orderBy('position');
}

function pastTheEnd({ size }: Head): Failure {
  return new Failure(404, 'not-found', `The log has only ${size} entries.`);
}
