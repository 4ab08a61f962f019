// What an admin does with webhooks.
import type { Page } from '../../client/api/types.js';
import { isoTime } from '../../time/text.js';
import { Failure } from '../failure.js';
import { DEFAULT_PAGE_ITEMS } from '../limits.js';
import { numericCursor, pageOf } from '../listings/paging.js';
import type { Db } from '../store/tables.js';
import { MAX_WEBHOOKS } from './limits.js';
import type { Format, WebhookRow } from './tables.js';
import type { FailingDelivery, WebhookSummary } from './types.js';
import { maskedUrl } from './url.js';

export async function addWebhook(
  db: Db,
  webhook: { name: string; url: string; secret: string; format: Format; created_at: number },
): Promise<void> {
  const others = await db.selectFrom('webhooks').select(['name', 'url']).execute();
  const twin = others.find(({ name, url }) => name === webhook.name || url === webhook.url);
  if (twin) {
    const shared = twin.name === webhook.name ? 'name' : 'URL';
    throw new Failure(409, 'conflict', `The webhook ${twin.name} has that ${shared}. Remove it first.`);
  }
  if (others.length >= MAX_WEBHOOKS)
    throw new Failure(409, 'conflict', `A registry has at most ${MAX_WEBHOOKS} webhooks. Remove one first.`);
  await db
    .insertInto('webhooks')
    .values({ ...webhook, events: 0, dropped: 0, failures: 0, paused_until: 0, leased_until: 0 })
    .execute();
}

export async function findWebhook(db: Db, name: string): Promise<WebhookRow> {
  const webhook = await db.selectFrom('webhooks').selectAll().where('name', '=', name).executeTakeFirst();
  if (webhook) return webhook;
  throw new Failure(404, 'not-found', 'No webhook has that name. Run `toolvouch webhook list`.');
}

/** Returns how many events still waited for it. */
export async function removeWebhook(db: Db, name: string): Promise<number> {
  await findWebhook(db, name);
  const waiting = await db.deleteFrom('webhook_outbox').where('webhook', '=', name).executeTakeFirstOrThrow();
  await db.deleteFrom('webhook_warnings').where('webhook', '=', name).execute();
  await db.deleteFrom('webhooks').where('name', '=', name).execute();
  return Number(waiting.numDeletedRows);
}

/** Makes all that waits for the webhook due now. */
export async function resumeWebhook(db: Db, name: string): Promise<void> {
  await db.updateTable('webhooks').set({ failures: 0, paused_until: 0 }).where('name', '=', name).execute();
  await db
    .updateTable('webhook_outbox')
    .set({ due_at: 0 })
    .where('webhook', '=', name)
    .where('due_at', '>', 0)
    .execute();
}

export async function listWebhooks(db: Db): Promise<WebhookSummary[]> {
  const rows = await db
    .selectFrom('webhooks')
    .leftJoin('webhook_outbox', 'webhook', 'name')
    .selectAll('webhooks')
    .select(({ fn }) => [fn.count<number>('number').as('waiting'), fn.count<number>('error').as('failing')])
    .groupBy('name')
    .orderBy('name')
    .execute();
  return rows.map(({ name, url, format, created_at, delivered_at, waiting, failing, dropped }) => ({
    name,
    url: maskedUrl(url),
    format,
    createdAt: isoTime(created_at),
    deliveredAt: delivered_at === null ? null : isoTime(delivered_at),
    waiting,
    failing,
    dropped,
  }));
}

/** Oldest first. */
export async function listFailures(
  db: Db,
  { name, paused_until }: WebhookRow,
  { cursor = '0', limit = DEFAULT_PAGE_ITEMS }: { cursor?: string; limit?: number },
  now: number,
): Promise<Page<FailingDelivery>> {
  const rows = await db
    .selectFrom('webhook_outbox')
    .select(['number', 'id', 'type', 'created_at', 'attempts', 'error', 'due_at'])
    .where('webhook', '=', name)
    .where('number', '>', numericCursor(cursor))
    .where('error', 'is not', null)
    .$narrowType<{ error: string }>()
    .orderBy('number')
    .limit(limit + 1)
    .execute();
  return pageOf(
    rows,
    limit,
    ({ number }) => number,
    ({ id, type, created_at, attempts, error, due_at }) => ({
      id,
      type,
      createdAt: isoTime(created_at),
      attempts,
      error,
      nextAttemptAt: isoTime(Math.max(due_at, paused_until, now)),
    }),
  );
}
