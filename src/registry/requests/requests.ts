// The review queue. A request is an unverified claim: nothing here changes what a guard allows.
import type { FiledRequest, RequestSource, RequestState } from '../../client/api/types.js';
import { digestOf, parseSnapshot, type Digest } from '../../snapshot/snapshot.js';
import { judge } from '../../trust/quorum.js';
import { ByteRate } from '../byte-rate.js';
import { Hook } from '../hooks.js';
import { pastJsonBounds } from '../json-bounds.js';
import { NEW_SNAPSHOT_BYTES_PER_MINUTE, DOCUMENT_BOUNDS } from '../limits.js';
import type { Heads } from '../log/heads.js';
import { recordOf } from '../log/records.js';
import type { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';
import type { TokenRow } from '../tokens/tables.js';
import { addServer } from './queue.js';
import { placeInQueue } from './share.js';
import { hasSnapshot, storeSnapshot } from './snapshots.js';
import type { RequestRow } from './tables.js';

const SNAPSHOT = { name: 'snapshot', advice: 'Start the server with fewer tools.' };

export interface Filing {
  server: string;
  bytes: Buffer;
  source: RequestSource;
  token: Pick<TokenRow, 'id' | 'name' | 'role'>;
}

export class Requests {
  /** Runs when a request enters the queue, and not when it is merely seen again. */
  readonly onQueued = new Hook<RequestRow>();
  readonly #parsing = new ByteRate(
    NEW_SNAPSHOT_BYTES_PER_MINUTE,
    (limit) => `file ${limit} of new snapshots`,
  );

  constructor(
    private readonly store: Store,
    private readonly heads: Heads,
    private readonly now: () => number,
  ) {}

  async file(filing: Filing): Promise<FiledRequest> {
    const digest = digestOf(filing.bytes);
    if (!(await hasSnapshot(this.store.db, digest))) this.#checkNewSnapshot(filing);
    const state = await this.store.write((db) => this.#record(db, filing, digest));
    return { server: filing.server, digest, state };
  }

  #checkNewSnapshot({ token, bytes }: Filing): void {
    this.#parsing.spend(token.id, bytes.length);
    const failure = pastJsonBounds(bytes, DOCUMENT_BOUNDS, SNAPSHOT);
    if (failure) throw failure;
    parseSnapshot(bytes);
  }

  async #record(db: Db, filing: Filing, digest: Digest): Promise<RequestState> {
    const { server, bytes, source, token } = filing;
    const now = this.now();
    const known = await db
      .updateTable('requests')
      .set((eb) => ({ count: eb('count', '+', 1), last_seen_at: now }))
      .where('digest', '=', digest)
      .where('server', '=', server)
      .returningAll()
      .executeTakeFirst();
    if (known && known.state !== 'approved') return known.state;

    const verdict = judge(await recordOf(db, await this.heads.within(db), server, new Date(now), digest));
    if (verdict.approved.length > 0) return 'approved';
    // A revocation is a decision too. Only a person asks to have it reviewed.
    if (source === 'guard' && verdict.ended.some((it) => it.digest === digest && it.code === 'revoked'))
      return 'rejected';

    // Whoever first asked for a digest stays its requester, whom a policy may bar from approving it.
    const requester = known?.requester ?? token.name;
    const request: RequestRow = {
      ...(await placeInQueue(db, token, server, bytes.length)),
      server,
      digest,
      state: 'pending',
      size: bytes.length,
      token_id: token.id,
      requester,
      search_text: `${server}\n${requester}`.toLowerCase(),
      source,
      count: 1,
      first_seen_at: now,
      last_seen_at: now,
    };
    if (known) await db.deleteFrom('requests').where('number', '=', known.number).execute();
    await storeSnapshot(db, digest, bytes);
    await addServer(db, server);
    await db.insertInto('requests').values(request).execute();
    await this.onQueued.run(db, request);
    return 'pending';
  }
}
