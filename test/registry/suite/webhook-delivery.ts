import { GIVE_UP_MS, LEASE_MS, MAX_OUTBOX_EVENTS, RETRY } from '../../../src/registry/webhooks/limits.js';
import { Outbox } from '../../../src/registry/webhooks/outbox.js';
import { until } from '../../support/cli.js';
import { addReceiver, startReceiver } from '../../support/receiver.js';

const answering =
  (status, headers = {}) =>
  (response) =>
    void response.writeHead(status, headers).end();
const servers = (events) => events.map(({ data }) => data.server);

export async function webhookDelivery(t, start) {
  await t.test('three replicas deliver each event once, in order, past a receiver that hangs', async (t) => {
    const r = await start(t);
    await r.replica();
    await r.replica();
    const [hanging, hook] = [await addReceiver(t, r, 'a'), await addReceiver(t, r, 'b')];
    hanging.answer = () => {};
    // Slow enough that every replica polls while events wait.
    hook.answer = (response) => void setTimeout(() => response.end(), 25);
    const names = Array.from({ length: 20 }, (_, at) => `s${at}`);
    for (const name of names) await r.file(name, 'text');
    t.same(servers(await hook.drained()), names);
    t.equal(new Set(hook.attempts.map(({ headers }) => headers['webhook-id'])).size, 20);
    t.match(await hanging.summary(), { waiting: 20, deliveredAt: null });
    hanging.close();
  });

  await t.test('another replica sends what a crashed one had claimed', async (t) => {
    const r = await start(t);
    const hook = await addReceiver(t, r, 'a');
    const outbox = new Outbox(r.clock.now, undefined);
    const { store } = r.registry;
    const claim = await store.write(async (db) => {
      await outbox.add(db, { type: 'webhook.test', data: { webhook: 'a' } });
      return outbox.claim(db, 'a');
    });
    t.equal(await store.write((db) => outbox.claim(db, 'a')), undefined, 'not while its lease lasts');
    r.clock.offset = LEASE_MS;
    await hook.drained();
    t.same(
      hook.attempts.map(({ headers }) => headers['webhook-id']),
      [claim.delivery.id],
    );
    await store.write((db) => outbox.settle(db, claim, { error: 'Late.', retryAfterMs: RETRY.longestMs }));
    await r.file('a', 'text');
    t.equal((await hook.drained()).length, 2, 'the late word of the first replica pauses nothing');
  });

  await t.test(
    'an attempt that a shutdown cuts short is made again, with the same id and body',
    async (t) => {
      const r = await start(t);
      const hook = await addReceiver(t, r, 'a');
      hook.answer = () => {};
      await r.file('a', 'text');
      await hook.received(1);
      await r.app.close();
      hook.answer = answering(204);
      r.clock.offset = RETRY.firstMs;
      await r.replica();
      await hook.received(2);
      const [first, second] = hook.attempts.map(({ headers, body }) => [headers['webhook-id'], String(body)]);
      t.same(second, first);
      t.same(servers(hook.events()), ['a', 'a']);
    },
  );

  await t.test('a refused event backs off, holds up no later one, and is given up', async (t) => {
    const r = await start(t);
    const hook = await addReceiver(t, r, 'a');
    hook.answer = (response, { body }) => answering(body.includes('refused') ? 500 : 200)(response);
    await r.file('refused', 'text');
    for (let attempts = 1; attempts <= 5; attempts++) {
      const before = r.clock.now();
      const due = Date.parse((await hook.failed(attempts)).nextAttemptAt);
      if (attempts > 1) t.ok(due - before >= 0.8 * RETRY.firstMs * 2 ** (attempts - 1), `wait ${attempts}`);
      if (attempts < 5) r.clock.offset += due - r.clock.now();
    }
    r.clock.offset += 16_000;
    await r.file('taken', 'text');
    await until(async () => (await hook.summary()).deliveredAt, 'the later event');
    t.match(await hook.summary(), { waiting: 1, failing: 1, dropped: 0 });
    r.clock.offset += GIVE_UP_MS;
    t.same(servers(await hook.drained()), [...Array(5).fill('refused'), 'taken', 'refused']);
    t.match(await hook.summary(), { dropped: 1 });
    await until(() => r.logs.join().includes('webhook event dropped'), 'the log line');
  });

  await t.test(
    'Retry-After pauses a webhook, a full outbox drops its oldest, and a test resumes it',
    async (t) => {
      const r = await start(t);
      const hook = await addReceiver(t, r, 'a');
      hook.answer = answering(429, { 'retry-after': '9'.repeat(400) });
      await r.file('oldest', 'text');
      const wait = Date.parse((await hook.failed(1)).nextAttemptAt) - r.clock.now();
      t.ok(wait > RETRY.longestMs / 2 && wait <= RETRY.longestMs);
      await r.file('kept', 'text');
      await r.registry.store.write((db) =>
        db.updateTable('webhooks').set({ events: MAX_OUTBOX_EVENTS }).execute(),
      );
      await r.file('newest', 'text');
      t.match(await hook.summary(), { waiting: 2, dropped: 1 });
      hook.answer = answering(200);
      await hook.test();
      t.same(servers(await hook.drained()), ['oldest', undefined, 'kept', 'newest']);
    },
  );

  await t.test('no redirect is followed, and no body is read', async (t) => {
    const r = await start(t);
    const [hook, elsewhere] = [await addReceiver(t, r, 'a'), await startReceiver(t)];
    for (const location of [elsewhere.url, '/moved']) {
      hook.answer = answering(307, { location });
      t.match(await hook.test(), { error: /HTTP 307\. Redirects are not followed/ });
    }
    t.same([hook.attempts.length, elsewhere.attempts.length], [2, 0]);
    let cutOff = false;
    hook.answer = (response) => void response.on('close', () => (cutOff = true)).write('and it never ends');
    t.same(await hook.test(), { error: null });
    await until(() => cutOff, 'the connection to close');
  });
}
