// The events that wait for each webhook. Whatever takes a `db` to change runs inside the caller's write.
import type { UpdateQueryBuilder } from 'kysely';
import { prepared } from '../store/prepared.js';
import type { Db, Tables } from '../store/tables.js';
import type { Event } from './events.js';
import { GIVE_UP_MS, LEASE_MS, MAX_OUTBOX_EVENTS, PAUSE, RETRY } from './limits.js';
import { webhookMessage } from './message.js';
import type { Attempt } from './send.js';
import type { DeliveryRow, WebhookRow } from './tables.js';

/** One replica's right to send one event. */
export interface Claim {
  webhook: WebhookRow;
  delivery: DeliveryRow;
}

type Numbered = Pick<WebhookRow, 'name' | 'format' | 'events'>;

const numberEvent = (db: Db): UpdateQueryBuilder<Tables, 'webhooks', 'webhooks', Numbered> =>
  db
    .updateTable('webhooks')
    .set((eb) => ({ events: eb('events', '+', 1) }))
    .returning(['name', 'format', 'events']);
const numberForAll = prepared(numberEvent);

export class Outbox {
  constructor(
    private readonly now: () => number,
    private readonly consoleUrl: URL | undefined,
  ) {}

  /** Queues `event` for every webhook, or for the one named. */
  async add(db: Db, event: Event, only?: string): Promise<void> {
    const now = this.now();
    const { rows: webhooks } = await (only === undefined
      ? numberForAll(db)
      : db.executeQuery(numberEvent(db).where('name', '=', only)));
    if (webhooks.length === 0) return;
    const rows = webhooks.map(({ name, format, events }) => ({
      ...webhookMessage(event, format, now, this.consoleUrl),
      webhook: name,
      number: events,
      type: event.type,
      created_at: now,
      due_at: 0,
      attempts: 0,
    }));
    await db.insertInto('webhook_outbox').values(rows).execute();
    for (const { name, events } of webhooks)
      if (events > MAX_OUTBOX_EVENTS) await drop(db, name, events - MAX_OUTBOX_EVENTS);
  }

  /** The webhooks that have an event to send now. */
  async ready(db: Db, only?: string): Promise<string[]> {
    const now = this.now();
    const rows = await db
      .selectFrom('webhooks')
      .select('name')
      .$if(only !== undefined, (query) => query.where('name', '=', only ?? ''))
      .where('paused_until', '<=', now)
      .where('leased_until', '<=', now)
      .where((eb) =>
        eb.exists(
          eb
            .selectFrom('webhook_outbox')
            .select('number')
            .whereRef('webhook', '=', 'name')
            .where('due_at', '<=', now),
        ),
      )
      .execute();
    return rows.map(({ name }) => name);
  }

  /** The webhook's oldest event that is due. No replica gets another of its events until this is settled. */
  async claim(db: Db, name: string): Promise<Claim | undefined> {
    if ((await this.ready(db, name)).length === 0) return undefined;
    const now = this.now();
    const webhook = await db
      .updateTable('webhooks')
      .set({ leased_until: now + LEASE_MS })
      .where('name', '=', name)
      .returningAll()
      .executeTakeFirstOrThrow();
    const delivery = await db
      .selectFrom('webhook_outbox')
      .selectAll()
      .where('webhook', '=', name)
      .where('due_at', '<=', now)
      .orderBy('number')
      .limit(1)
      .executeTakeFirstOrThrow();
    return { webhook, delivery };
  }

  /** Records an attempt. Returns whether the event was given up. */
  async settle(db: Db, { webhook, delivery }: Claim, { error, retryAfterMs = 0 }: Attempt): Promise<boolean> {
    const now = this.now();
    const { name, failures, leased_until } = webhook;
    const pause = Math.max(backoff(PAUSE, failures), Math.min(retryAfterMs, RETRY.longestMs));
    const health =
      error === null
        ? { failures: 0, delivered_at: now }
        : { failures: failures + 1, paused_until: now + pause };
    const { numUpdatedRows } = await db
      .updateTable('webhooks')
      .set({ ...health, leased_until: 0 })
      .where('name', '=', name)
      .where('leased_until', '=', leased_until)
      .executeTakeFirstOrThrow();
    // The webhook was removed, or another replica took over and will record its own attempt.
    if (numUpdatedRows === 0n) return false;

    const row = { webhook: name, number: delivery.number };
    const givenUp = error !== null && now - delivery.created_at >= GIVE_UP_MS;
    if (givenUp) await drop(db, name, delivery.number);
    else if (error === null)
      await db
        .deleteFrom('webhook_outbox')
        .where((eb) => eb.and(row))
        .execute();
    else
      await db
        .updateTable('webhook_outbox')
        .set({ error, attempts: delivery.attempts + 1, due_at: now + backoff(RETRY, delivery.attempts) })
        .where((eb) => eb.and(row))
        .execute();
    return givenUp;
  }
}

export async function countWaiting(db: Db, name: string): Promise<number> {
  const { count } = await db
    .selectFrom('webhook_outbox')
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('webhook', '=', name)
    .executeTakeFirstOrThrow();
  return count;
}

async function drop(db: Db, name: string, number: number): Promise<void> {
  const { numDeletedRows } = await db
    .deleteFrom('webhook_outbox')
    .where('webhook', '=', name)
    .where('number', '=', number)
    .executeTakeFirstOrThrow();
  if (numDeletedRows === 0n) return;
  await db
    .updateTable('webhooks')
    .set((eb) => ({ dropped: eb('dropped', '+', 1) }))
    .where('name', '=', name)
    .execute();
}

/** Up to a tenth shorter, at random, so that events that failed together do not return together. */
function backoff({ firstMs, longestMs }: typeof RETRY, earlierFailures: number): number {
  return Math.round(Math.min(firstMs * 2 ** earlierFailures, longestMs) * (1 - Math.random() / 10));
}
