// Keeps `shortfalls`, the index behind the listing of partial quorums. It only nominates: `trust` still judges.
import { judge } from '../../trust/quorum.js';
import { ruleFor } from '../../trust/rules.js';
import { ROWS_PER_SCAN } from '../limits.js';
import type { Db } from '../store/tables.js';
import type { Tip } from './heads.js';
import { recordsOf } from './records.js';

/** After a decision on these servers. Under a quorum of one, nothing can fall short. */
export async function noteShortfalls(db: Db, tip: Tip, servers: string[], now: Date): Promise<void> {
  const shared = servers.filter((server) => (ruleFor(tip.policy, server)?.quorum ?? 1) > 1);
  while (shared.length > 0) {
    const records = await recordsOf(db, tip, shared.splice(0, ROWS_PER_SCAN), now);
    const rows = [...records].flatMap(([server, record]) => {
      const { approved, partial } = judge(record);
      if (approved.length + partial.length === 0) return [];
      const begins =
        partial.length > 0 ? 0 : Math.min(...approved.map(({ expiresAt }) => expiresAt.getTime()));
      const ends = record.approvals.reduce(
        (last, { approval }) => Math.max(last, Date.parse(approval.expiresAt)),
        0,
      );
      return [{ server, begins, ends }];
    });
    await db
      .deleteFrom('shortfalls')
      .where('server', 'in', [...records.keys()])
      .execute();
    if (rows.length > 0) await db.insertInto('shortfalls').values(rows).execute();
  }
}

/** A policy can raise any quorum, or discount any approval. */
export async function reviseShortfalls(db: Db, tip: Tip, now: Date): Promise<void> {
  await db.deleteFrom('shortfalls').execute();
  const servers = await db.selectFrom('servers').select('server').execute();
  await noteShortfalls(
    db,
    tip,
    servers.map(({ server }) => server),
    now,
  );
}
