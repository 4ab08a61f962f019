// The record in the database, in short reads. Entries never change, so no transaction is held open.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { sql } from 'kysely';
import type { RecordSource, StepQuery } from '../../audit/source.js';
import type { DecisionStep, Step, UsageStep } from '../../audit/step.js';
import type { Seal, SealedReport } from '../../audit/usage/report.js';
import { digestOf, type Digest } from '../../snapshot/snapshot.js';
import { loggedBundle, type BundleJson } from '../../trust/bundle.js';
import { signEnvelope, type Envelope } from '../../trust/envelope.js';
import { readPolicy, type Policy } from '../../trust/policy.js';
import { openUsageCommitment } from '../../trust/usage.js';
import { MAX_PAGE_BYTES } from '../limits.js';
import type { Head } from '../log/heads.js';
import { pageEnd } from '../log/reading.js';
import { decisionOf, entryOf, loggedAtOf } from '../log/rows.js';
import { logsBefore } from '../log/spans.js';
import type { EntryRow } from '../log/tables.js';
import { loadProofs, signedCheckpoint } from '../log/tree.js';
import type { View } from '../registry.js';
import { requestOf } from '../requests/queue.js';
import { hasSnapshot, readSnapshot } from '../requests/snapshots.js';
import type { Db } from '../store/tables.js';
import { ENTRIES_PER_PAGE, REPORTS_PER_PAGE } from './limits.js';

const STEP_COLUMNS = [
  'position',
  'log',
  'kind',
  'statement_id',
  'signer',
  'integrated_time',
  'decision',
  'entry',
] as const;

export class StoredRecord implements RecordSource {
  readonly size: number;
  readonly policy: Policy;
  readonly checkpoints: string[] = [];
  readonly now: Date;
  readonly #db: Db;
  readonly #head: Head;
  /** Each log as if it were the head, so that the current key signs for all. */
  readonly #logs: Head[] = [];

  private constructor(
    { db, head, now }: View,
    readonly heldSince: number,
    private readonly signal: AbortSignal,
  ) {
    this.size = head.log + head.size;
    this.policy = head.policy;
    this.now = now;
    this.#db = db;
    this.#head = head;
  }

  static async open(view: View, heldSince: number, signal: AbortSignal): Promise<StoredRecord> {
    const record = new StoredRecord(view, heldSince, signal);
    for (const span of await logsBefore(view.db, record.size)) {
      const log = { ...view.head, ...span };
      record.#logs.push(log);
      record.checkpoints.push(signedCheckpoint(log, await loadProofs(view.db, log, [])));
    }
    return record;
  }

  async *steps({ start = 0, kinds, server }: StepQuery = {}): AsyncGenerator<Step> {
    let policy = await this.#policyAt(start);
    for (let next = start; next < this.size;) {
      const end = await pageEnd(this.#db, next, Math.min(next + ENTRIES_PER_PAGE, this.size));
      let query = this.#db
        .selectFrom('entries')
        .select(STEP_COLUMNS)
        .where('position', '>=', next)
        .where('position', '<', end);
      // These are not worth an index: the position alone must choose the rows.
      if (kinds) query = query.where(sql`kind || ''`, 'in', ['policy', ...kinds]);
      if (server) query = query.where(sql`coalesce(server, ${server})`, '=', server);
      for (const row of await query.orderBy('position').execute()) {
        if (row.kind === 'policy') policy = readPolicy(entryOf(row).envelope);
        if (kinds?.includes(row.kind) ?? true) yield stepOf(row, policy);
      }
      next = end;
      await this.#giveWay();
    }
  }

  async commitmentsFrom(time: number, end: number): Promise<number> {
    const earlier = await this.#db
      .selectFrom('entries')
      .select('position')
      .where('kind', '=', 'usage')
      .where('position', '<', end)
      .where('integrated_time', '<', Math.floor(time / 1000))
      .orderBy('position', 'desc')
      .limit(1)
      .executeTakeFirst();
    const first = await this.#db
      .selectFrom('entries')
      .select('position')
      .where('kind', '=', 'usage')
      .where('position', '>', earlier?.position ?? 0)
      .orderBy('position')
      .limit(1)
      .executeTakeFirst();
    return Math.min(first?.position ?? end, end);
  }

  async statementAt(position: number): Promise<Digest | undefined> {
    const query = this.#db.selectFrom('entries').select('statement_id').where('position', '=', position);
    return position < this.size ? (await query.executeTakeFirst())?.statement_id : undefined;
  }

  async bundles(steps: DecisionStep[]): Promise<BundleJson[]> {
    const bundles = [];
    for (const [at, log] of this.#logs.entries()) {
      const own = steps.filter(({ position, index }) => position - index === log.log);
      if (own.length === 0) continue;
      const proofs = await loadProofs(
        this.#db,
        log,
        own.map(({ index }) => index),
      );
      for (const { entry, index, loggedAt } of own) {
        const proved = { entry, index, integratedTime: loggedAt.getTime() / 1000, proof: proofs.of(index) };
        bundles.push(loggedBundle(proved, this.checkpoints[at] as string, log.key));
      }
    }
    await this.#giveWay();
    return bundles;
  }

  async *reports(step: UsageStep, isWanted: (seal: Seal) => boolean): AsyncGenerator<SealedReport> {
    const { batch, signedAt } = step.commitment;
    if (step.loggedAt.getTime() < this.heldSince) return;
    // After a restore, the log may commit to one batch twice. It counts under the commitment that it was kept for.
    const rows = await this.#db
      .selectFrom('reports')
      .select(['number', 'seal', 'committed_at'])
      .where('batch', '=', batch)
      .orderBy('number')
      .execute();
    if (rows.length !== step.commitment.reports || rows[0]?.committed_at !== Date.parse(signedAt)) return;
    while (rows.length > 0) {
      const page = rows
        .splice(0, REPORTS_PER_PAGE)
        .map(({ number, seal }) => ({ number, seal: JSON.parse(seal) as Seal }));
      const texts = await this.#texts(page.filter(({ seal }) => isWanted(seal)).map(({ number }) => number));
      for (const { number, seal } of page) yield { seal, text: texts.get(number) };
      await this.#giveWay();
    }
  }

  async snapshot(digest: Digest): Promise<Buffer> {
    await this.#giveWay();
    return intact(digest, await readSnapshot(this.#db, digest));
  }

  async *snapshots(digests: Digest[]): AsyncGenerator<{ digest: Digest; bytes: Buffer }> {
    if (digests.length === 0) return;
    const rows = await this.#db
      .selectFrom('snapshots')
      .select(['digest', 'bytes'])
      .where('digest', 'in', digests)
      .where(sql<number>`length(bytes)`, '<=', Math.floor(MAX_PAGE_BYTES / digests.length))
      .execute();
    const small = new Map(rows.map(({ digest, bytes }) => [digest, bytes]));
    for (const digest of digests) {
      const bytes = small.get(digest);
      yield { digest, bytes: bytes ? intact(digest, bytes) : await this.snapshot(digest) };
    }
    await this.#giveWay();
  }

  async findSnapshot(digest: Digest): Promise<Buffer | undefined> {
    return (await hasSnapshot(this.#db, digest)) ? this.snapshot(digest) : undefined;
  }

  async requester(server: string, digest: Digest): Promise<string | undefined> {
    return (await requestOf(this.#db, server, digest))?.requester;
  }

  sign(payload: Buffer): Envelope {
    return signEnvelope(payload, this.#head.key);
  }

  /** SQLite answers without ever yielding to the event loop. */
  async #giveWay(): Promise<void> {
    await nextTurn();
    this.signal.throwIfAborted();
  }

  async #texts(numbers: number[]): Promise<Map<number, string>> {
    if (numbers.length === 0) return new Map();
    const rows = await this.#db
      .selectFrom('reports')
      .select(['number', 'report'])
      .where('number', 'in', numbers)
      .execute();
    if (rows.length < numbers.length) throw new Error('Reports expired during the export. Export again.');
    return new Map(rows.map(({ number, report }) => [number, report.toString()]));
  }

  async #policyAt(position: number): Promise<Policy> {
    const row = await this.#db
      .selectFrom('entries')
      .select('entry')
      .where('kind', '=', 'policy')
      .where('position', '<=', position)
      .orderBy('position', 'desc')
      .limit(1)
      .executeTakeFirstOrThrow();
    return readPolicy(entryOf(row).envelope);
  }
}

function intact(digest: Digest, bytes: Buffer): Buffer {
  if (digestOf(bytes) === digest) return bytes;
  throw new Error(`The database has damaged the snapshot ${digest}. Restore it from a backup.`);
}

function stepOf(row: Pick<EntryRow, (typeof STEP_COLUMNS)[number]>, policy: Policy): Step {
  const { position, log, kind } = row;
  const entry = entryOf(row);
  const placed = { position, index: position - log, loggedAt: loggedAtOf(row), entry, policy };
  const decision = decisionOf(row);
  if (decision)
    return Object.assign(placed, {
      kind: decision.kind,
      decision,
      approver: row.signer,
      id: row.statement_id,
    });
  return kind === 'usage'
    ? { ...placed, kind, commitment: openUsageCommitment(entry, policy) }
    : { ...placed, kind: 'policy' };
}
