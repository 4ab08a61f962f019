// Neither database indexes plain text without an extension. But entries never change, so each whole stretch of
// them is summed up once, in bits, and a search reads only the stretches that may hold its text.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ROWS_PER_SCAN } from '../limits.js';
import type { Db } from '../store/tables.js';
import { mayBeInDigest } from './paging.js';

const RUN_LENGTH = 4;
/** 8 KiB for each stretch. */
const HASH_BITS = 16;

/** For each database, by the stretch's first position. */
const sieves = new WeakMap<Db, Map<number, Uint8Array>>();

/** False only if none of the ROWS_PER_SCAN entries from `start` holds `search`. They must all be committed. */
export async function mayHold(db: Db, start: number, search: string): Promise<boolean> {
  // Digests are left out of a sieve, because they would fill it.
  if (search.length < RUN_LENGTH || mayBeInDigest(search)) return true;
  const known = sieves.get(db) ?? new Map<number, Uint8Array>();
  sieves.set(db, known);
  const sieve = known.get(start) ?? (await sieveOf(db, start));
  known.set(start, sieve);
  return bitsOf(search).every((bit) => ((sieve[bit >> 3] ?? 0) & (1 << (bit & 7))) !== 0);
}

async function sieveOf(db: Db, start: number): Promise<Uint8Array> {
  const rows = await db
    .selectFrom('entries')
    .select(['server', 'signer', 'search_text'])
    .where('position', '>=', start)
    .where('position', '<', start + ROWS_PER_SCAN)
    .execute();
  const sieve = new Uint8Array(2 ** HASH_BITS / 8);
  for (const text of new Set(rows.flatMap((row) => [row.server ?? '', row.signer, row.search_text]))) {
    for (const bit of bitsOf(text)) sieve[bit >> 3] = (sieve[bit >> 3] ?? 0) | (1 << (bit & 7));
  }
  await nextTurn();
  return sieve;
}

/** One for each run of characters. */
function bitsOf(text: string): number[] {
  const lower = text.toLowerCase();
  const bits = [];
  for (let end = RUN_LENGTH; end <= lower.length; end++) {
    let hash = 0;
    for (let at = end - RUN_LENGTH; at < end; at++) hash = Math.imul(hash ^ lower.charCodeAt(at), 0x9e3779b1);
    bits.push(hash >>> (32 - HASH_BITS));
  }
  return bits;
}
