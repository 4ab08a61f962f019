// Tells each webhook once of each coming expiry.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { DAY_MS } from '../../time/units.js';
import { EXPIRY_WARNING_MS } from '../../trust/limits.js';
import { listApprovals } from '../listings/approvals.js';
import { verdictsOf } from '../log/records.js';
import type { Registry, View } from '../registry.js';
import type { Db } from '../store/tables.js';
import type { Warning } from './events.js';
import { MAX_OUTBOX_FOR_WARNINGS } from './limits.js';
import { countWaiting, type Outbox } from './outbox.js';

export async function warnOfExpiries(registry: Registry, outbox: Outbox, stop: AbortSignal): Promise<void> {
  const { store, heads } = registry;
  if (!(await store.db.selectFrom('webhooks').select('name').limit(1).executeTakeFirst())) return;
  let cursor: string | undefined;
  do {
    const { warnings, next } = await pageOfWarnings(await registry.view(), cursor);
    if ((await untold(store.db, warnings)).length > 0) {
      await store.write(async (db) => {
        // Judged again, because a renewal or another replica may have come in between.
        const view = { db, head: await heads.within(db), now: new Date(registry.now()) };
        await tell(view, outbox, (await pageOfWarnings(view, cursor)).warnings);
      });
    }
    cursor = next ?? undefined;
    await nextTurn();
  } while (cursor !== undefined && !stop.aborted);
}

async function pageOfWarnings(
  view: View,
  cursor: string | undefined,
): Promise<{ warnings: Warning[]; next: string | null }> {
  const { db, head, now } = view;
  const expiresBefore = new Date(now.getTime() + EXPIRY_WARNING_MS).toISOString();
  const { items, next } = await listApprovals(view, { state: 'approved', expiresBefore, cursor });
  const servers = items.map(({ server }) => server);
  const verdictOf = await verdictsOf(db, head, servers, now);
  const warnings: Warning[] = [];
  const { version, expiresAt } = head.policy;
  const policyLasts = Date.parse(expiresAt) - now.getTime();
  if (cursor === undefined && policyLasts > 0 && policyLasts <= EXPIRY_WARNING_MS)
    warnings.push({ type: 'policy.expiring', data: { version, expiresAt } });
  for (const { server, digest, approvers, expiresAt } of items) {
    const { approved } = verdictOf(server);
    // A renewal under other terms is a quorum of its own.
    if (approved.some((other) => other.digest === digest && other.expiresAt > new Date(expiresAt))) continue;
    const newest = approved[0]?.digest ?? digest;
    const newerDigest = newest === digest ? null : newest;
    warnings.push({ type: 'approval.expiring', data: { server, digest, approvers, expiresAt, newerDigest } });
  }
  return { warnings, next };
}

/** What each webhook has not heard yet, as far as its outbox has room. A later scan finds the rest. */
async function untold(db: Db, warnings: Warning[]): Promise<{ webhook: string; warning: Warning }[]> {
  if (warnings.length === 0) return [];
  const found = [];
  for (const { name } of await db.selectFrom('webhooks').select('name').execute()) {
    const news = new Map(warnings.map((warning) => [subjectOf(warning), warning]));
    const told = await db
      .selectFrom('webhook_warnings')
      .select('subject')
      .where('webhook', '=', name)
      .where('subject', 'in', [...news.keys()])
      .execute();
    for (const { subject } of told) news.delete(subject);
    const room = news.size && Math.max(0, MAX_OUTBOX_FOR_WARNINGS - (await countWaiting(db, name)));
    found.push(...[...news.values()].slice(0, room).map((warning) => ({ webhook: name, warning })));
  }
  return found;
}

async function tell({ db, now }: View, outbox: Outbox, warnings: Warning[]): Promise<void> {
  for (const { webhook, warning } of await untold(db, warnings)) {
    await db
      .insertInto('webhook_warnings')
      .values({ webhook, subject: subjectOf(warning), expires_at: Date.parse(warning.data.expiresAt) })
      .execute();
    await outbox.add(db, warning, webhook);
  }
  // The day is for a replica whose clock is behind.
  await db
    .deleteFrom('webhook_warnings')
    .where('expires_at', '<', now.getTime() - DAY_MS)
    .execute();
}

/** A new version of the policy that keeps the date is the same expiry. */
function subjectOf({ type, data }: Warning): string {
  const expiring = type === 'policy.expiring' ? 'policy' : `${data.server} ${data.digest}`;
  return `${expiring} ${Date.parse(data.expiresAt)}`;
}
