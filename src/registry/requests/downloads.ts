import type { ServerResponse } from 'node:http';
import type { Digest } from '../../snapshot/snapshot.js';
import type { Db } from '../store/tables.js';
import { readSnapshot } from './snapshots.js';

/** An approval sends every guard for the same snapshot at once. They share one read, and one copy in memory. */
export class Downloads {
  readonly #underWay = new Map<Digest, { bytes: Promise<Buffer>; readers: number }>();

  constructor(private readonly db: Db) {}

  async start(digest: Digest, response: ServerResponse): Promise<Buffer> {
    if (response.closed) return Buffer.alloc(0);
    const download = this.#underWay.get(digest) ?? { bytes: readSnapshot(this.db, digest), readers: 0 };
    this.#underWay.set(digest, download);
    download.readers += 1;
    response.once('close', () => {
      if (--download.readers === 0) this.#underWay.delete(digest);
    });
    // A read that began before this caller came may have just missed the snapshot.
    return download.bytes.catch(() => readSnapshot(this.db, digest));
  }
}
