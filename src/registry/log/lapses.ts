// Keeps `lapses_at`, the index behind the listing of coming expiries. It only nominates: `trust` still judges.
import { canonical } from '../../snapshot/json.js';
import type { Policy } from '../../trust/policy.js';
import type { Verdict } from '../../trust/quorum.js';
import { ROWS_PER_SCAN } from '../limits.js';
import type { Db } from '../store/tables.js';
import type { Tip } from './heads.js';
import type { StoredApproval } from './records.js';
import { decisionOf, lapseOf } from './rows.js';

/** Takes out the approvals that a decision renewed or revoked, so that the listing need not wade through them. */
export async function dropEndedLapses(
  db: Db,
  before: Verdict<StoredApproval>,
  after: Verdict<StoredApproval>,
): Promise<void> {
  const kept = new Set(positionsIn(after));
  for (const position of positionsIn(before)) if (!kept.has(position)) await setLapse(db, position, null);
}

/** A policy can move an approval's expiry, or discount a renewal so that the earlier approval counts again. */
export async function reviseLapses(
  db: Db,
  { log, size, policy }: Tip,
  former: Policy,
  now: Date,
): Promise<void> {
  const people = new Set(policy.approvers.map(canonical));
  if (
    lifetimesOf(policy) === lifetimesOf(former) &&
    former.approvers.every((one) => people.has(canonical(one)))
  )
    return;
  const unlessPast = (time: number | null): number | null =>
    time !== null && time > now.getTime() ? time : null;
  for (let start = log; start < log + size; start += ROWS_PER_SCAN) {
    const rows = await db
      .selectFrom('entries')
      .select(['position', 'lapses_at', 'decision'])
      .where('position', '>=', start)
      .where('position', '<', start + ROWS_PER_SCAN)
      .execute();
    for (const row of rows) {
      const decision = decisionOf(row);
      const lapse = unlessPast(decision ? lapseOf(decision, policy) : null);
      if (lapse !== unlessPast(row.lapses_at)) await setLapse(db, row.position, lapse);
    }
  }
}

function positionsIn({ approved, partial }: Verdict<StoredApproval>): number[] {
  return [...approved, ...partial].flatMap(({ approvals }) => approvals.map(({ position }) => position));
}

function lifetimesOf({ rules }: Policy): string {
  return canonical(rules.map(({ servers, maxApprovalSeconds }) => [servers, maxApprovalSeconds]));
}

async function setLapse(db: Db, position: number, lapses_at: number | null): Promise<void> {
  await db.updateTable('entries').set({ lapses_at }).where('position', '=', position).execute();
}
