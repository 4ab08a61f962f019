// Keeps guards' reports, commits the log to them in batches, and lets them expire.
import { BatchHash, sealOf, type ReceivedReport, type Seal } from '../../audit/usage/report.js';
import type { UsageReport } from '../../client/usage/report.js';
import { signUsageCommitment } from '../../trust/usage.js';
import { ByteRate } from '../byte-rate.js';
import type { Heads } from '../log/heads.js';
import { plainDraft } from '../log/rows.js';
import { append } from '../log/tree.js';
import type { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';
import type { TokenRow } from '../tokens/tables.js';
import {
  DEFAULT_RETENTION_MS,
  EXPIRY_GRACE_MS,
  REPORT_BYTES_PER_MINUTE,
  REPORTS_PER_WRITE,
} from './limits.js';

const WAITING = '';

export class Usage {
  /** Counted from a report's commitment. */
  retentionMs = DEFAULT_RETENTION_MS;
  readonly #intake = new ByteRate(REPORT_BYTES_PER_MINUTE, (limit) => `report ${limit}`);

  constructor(
    private readonly store: Store,
    private readonly heads: Heads,
    private readonly now: () => number,
  ) {}

  /** Resolves once it is durable. A report that came before, under any token, changes nothing. */
  async receive(report: UsageReport, token: Pick<TokenRow, 'id' | 'name'>): Promise<void> {
    const received: ReceivedReport = { ...report, agent: token.name };
    const text = JSON.stringify(received);
    const bytes = Buffer.from(text);
    this.#intake.spend(token.id, bytes.length);
    const { run, sequence } = report;
    const row = {
      run,
      sequence,
      batch: WAITING,
      seal: JSON.stringify(sealOf(received, text)),
      report: bytes,
    };
    await this.store.write(async (db) => {
      const newest = db.selectFrom('reports').select('number').orderBy('number', 'desc').limit(1);
      const number = ((await newest.executeTakeFirst())?.number ?? 0) + 1;
      await db
        .insertInto('reports')
        .values({ ...row, number })
        .onConflict((conflict) => conflict.columns(['run', 'sequence']).doNothing())
        .execute();
    });
  }

  /** Commits the log to the reports that wait. It writes nothing if there are none. */
  async commit(): Promise<void> {
    const last = await this.store.db
      .selectFrom('reports')
      .select('number')
      .where('batch', '=', WAITING)
      .orderBy('number', 'desc')
      .limit(1)
      .executeTakeFirst();
    if (last) while (await this.store.write((db) => this.#commitBatch(db, last.number)));
  }

  /** Reports that were committed before this time, in milliseconds, are in no export. */
  heldSince(now = this.now()): number {
    return now - this.retentionMs;
  }

  /** Deletes whole batches, so that what is left of the reports always matches the log. */
  async expire(): Promise<void> {
    const old = this.store.db
      .selectFrom('reports')
      .select('batch')
      .where('committed_at', '<', this.heldSince() - EXPIRY_GRACE_MS);
    for (let row; (row = await old.limit(1).executeTakeFirst());) {
      const { batch } = row;
      await this.store.write((db) => db.deleteFrom('reports').where('batch', '=', batch).execute());
    }
  }

  /** Whether more may wait. */
  async #commitBatch(db: Db, upTo: number): Promise<boolean> {
    const rows = await db
      .selectFrom('reports')
      .select(['number', 'seal'])
      .where('batch', '=', WAITING)
      .where('number', '<=', upTo)
      .orderBy('number')
      .limit(REPORTS_PER_WRITE)
      .execute();
    const last = rows.at(-1);
    if (!last) return false;
    const hash = new BatchHash();
    for (const { seal } of rows) hash.add(JSON.parse(seal) as Seal);
    const batch = hash.digest();
    const now = new Date(this.now());
    const head = await this.heads.within(db);
    const { organisation } = head.policy;
    const commitment = { organisation, signedAt: now.toISOString(), batch, reports: rows.length };
    await append(
      db,
      head,
      plainDraft('usage', signUsageCommitment(commitment, head.key), `${rows.length} reports`, now),
    );
    await db
      .updateTable('reports')
      .set({ batch, committed_at: now.getTime() })
      .where('batch', '=', WAITING)
      .where('number', '<=', last.number)
      .execute();
    return rows.length === REPORTS_PER_WRITE;
  }
}
