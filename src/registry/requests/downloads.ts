import type { ServerResponse } from 'node:http';
import { sql } from 'kysely';
import type { Digest } from '../../snapshot/snapshot.js';
import { Allowance } from '../allowance.js';
import { Failure } from '../failure.js';
import {
  MAX_BODY_BYTES_IN_FLIGHT,
  MAX_BODY_BYTES_IN_FLIGHT_PER_TOKEN,
  SMALL_SNAPSHOT_BYTES,
} from '../limits.js';
import type { Db } from '../store/tables.js';
import { missingSnapshot, readSnapshot } from './snapshots.js';

interface Download {
  bytes: Promise<Buffer>;
  readers: number;
  release: () => void;
}

/** An approval sends every guard for the same snapshot at once. They share one read, and one copy in memory. */
export class Downloads {
  readonly #underWay = new Map<Digest, Download>();
  readonly #memory = new Allowance(MAX_BODY_BYTES_IN_FLIGHT, MAX_BODY_BYTES_IN_FLIGHT_PER_TOKEN);

  constructor(private readonly db: Db) {}

  async start(digest: Digest, tokenId: string, response: ServerResponse): Promise<Buffer> {
    const size = await this.#sizeOf(digest);
    if (response.closed) return Buffer.alloc(0);
    const download = this.#underWay.get(digest) ?? this.#begin(digest, tokenId, size);
    download.readers += 1;
    response.once('close', () => {
      if (--download.readers > 0) return;
      this.#underWay.delete(digest);
      download.release();
    });
    return download.bytes;
  }

  #begin(digest: Digest, tokenId: string, size: number): Download {
    // Callers who read large snapshots slowly must not keep guards from the usual ones.
    const release = this.#memory.take(tokenId, size > SMALL_SNAPSHOT_BYTES ? size : 0);
    if (!release)
      throw new Failure(429, 'busy', 'Too many large downloads are under way. Try again shortly.', 1);
    const download = { bytes: readSnapshot(this.db, digest), readers: 0, release };
    this.#underWay.set(digest, download);
    return download;
  }

  async #sizeOf(digest: Digest): Promise<number> {
    const row = await this.db
      .selectFrom('snapshots')
      .select(sql<number>`length(bytes)`.as('size'))
      .where('digest', '=', digest)
      .executeTakeFirst();
    if (!row) throw missingSnapshot(digest);
    return row.size;
  }
}
