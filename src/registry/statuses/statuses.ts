import { LRUCache } from 'lru-cache';
import { loggedBundle } from '../../trust/bundle.js';
import { STATUS_RENEWAL_MS } from '../../trust/limits.js';
import { worthServing } from '../../trust/quorum.js';
import { signStatus } from '../../trust/status.js';
import { MAX_CACHED_STATUS_BYTES, ROWS_PER_SCAN } from '../limits.js';
import type { Heads } from '../log/heads.js';
import { recordOf } from '../log/records.js';
import { entryOf, storedEntry } from '../log/rows.js';
import type { EntryRow } from '../log/tables.js';
import { loadProofs, signedCheckpoint } from '../log/tree.js';
import { readOnly } from '../store/hold.js';
import type { Db, State } from '../store/tables.js';
import type { Observed } from '../store/watcher.js';

export interface SignedStatus {
  /** The envelope, as JSON. */
  bytes: Buffer;
  /** The state that it was signed from. */
  state: Observed;
  renewAt: number;
}

interface Cached {
  status: SignedStatus;
  /** None of the first this many entries has changed what it says. */
  holdsFor: number;
}

export class Statuses {
  readonly #cache = new LRUCache<string, Cached>({
    maxSize: MAX_CACHED_STATUS_BYTES,
    sizeCalculation: ({ status }) => status.bytes.length,
  });
  readonly #underWay = new Map<string, Promise<SignedStatus>>();

  constructor(
    private readonly db: Db,
    private readonly heads: Heads,
  ) {}

  /** A status that leaves out nothing of `state`. Callers that ask together share one signature. */
  current(server: string, state: Observed): Promise<SignedStatus> {
    if (state.hold) return Promise.reject(readOnly());
    const cached = this.#cache.get(server);
    const fresh =
      cached && cached.status.state.policy_version >= state.policy_version && isFresh(cached.status, state);
    if (fresh && cached.holdsFor >= state.entries) return Promise.resolve(cached.status);
    const key = `${state.entries} ${server}`;
    let status = this.#underWay.get(key);
    if (!status) {
      status = this.#refresh(server, state, fresh ? cached : undefined).finally(() =>
        this.#underWay.delete(key),
      );
      this.#underWay.set(key, status);
    }
    return status;
  }

  async serversChanged(from: State, to: State): Promise<string[]> {
    const rows = await this.db
      .selectFrom('entries')
      .select('server')
      .distinct()
      .where('position', '>=', from.entries)
      .where('position', '<', to.entries)
      .execute();
    return rows.flatMap(({ server }) => server ?? []);
  }

  async #refresh(server: string, state: Observed, cached: Cached | undefined): Promise<SignedStatus> {
    const status =
      cached && !(await this.#changedSince(server, cached.holdsFor))
        ? cached.status
        : await this.#sign(server, state);
    if ((this.#cache.peek(server)?.holdsFor ?? 0) <= state.entries)
      this.#cache.set(server, { status, holdsFor: state.entries });
    return status;
  }

  async #changedSince(server: string, position: number): Promise<boolean> {
    const query = this.db
      .selectFrom('entries')
      .select('position')
      .where('server', '=', server)
      .where('position', '>=', position);
    return (await query.limit(1).executeTakeFirst()) !== undefined;
  }

  /** It is dated when `state` was read, so a replica that has lost its database cannot make old news look fresh. */
  async #sign(server: string, state: Observed): Promise<SignedStatus> {
    const issuedAt = new Date(state.at);
    const head = await this.heads.at(state);
    const { policy, policyIndex } = head;
    const record = await recordOf(this.db, head, server, issuedAt);
    const approvals = (await this.#rows(worthServing(record.approvals, record))).map(storedEntry);
    const revocations = (await this.#rows(record.revocations)).map((row) => entryOf(row).envelope);
    const proofs = await loadProofs(this.db, head, [policyIndex, ...approvals.map(({ index }) => index)]);
    const checkpoint = signedCheckpoint(head, proofs);
    const envelope = signStatus(
      {
        organisation: policy.organisation,
        server,
        issuedAt,
        checkpoint,
        policy: { envelope: head.envelope, index: policyIndex, proof: proofs.of(policyIndex) },
        approvals: approvals.map((stored) =>
          loggedBundle({ ...stored, proof: proofs.of(stored.index) }, checkpoint, head.key),
        ),
        revocations,
      },
      head.key,
    );
    const renewAt = state.at + Math.min(STATUS_RENEWAL_MS, (policy.statusSeconds * 1000) / 3);
    return { bytes: Buffer.from(JSON.stringify(envelope)), state, renewAt };
  }

  /** In the order given. */
  async #rows(wanted: { position: number }[]): Promise<EntryRow[]> {
    const positions = wanted.map(({ position }) => position);
    const rows = new Map<number, EntryRow>();
    for (let start = 0; start < positions.length; start += ROWS_PER_SCAN) {
      const query = this.db
        .selectFrom('entries')
        .selectAll()
        .where('position', 'in', positions.slice(start, start + ROWS_PER_SCAN));
      for (const row of await query.execute()) rows.set(row.position, row);
    }
    return positions.map((position) => rows.get(position) as EntryRow);
  }
}

/** A status from well ahead of now was signed before the clock was set back. */
export function isFresh({ state, renewAt }: SignedStatus, { at }: Pick<Observed, 'at'>): boolean {
  return at < renewAt && at > state.at - STATUS_RENEWAL_MS;
}
