import { everyItem } from '../../../src/client/api/pages.js';
import { QUEUE_SHARE, REQUESTS_PER_TURN } from '../../../src/registry/limits.js';
import { digestOf, encodeSnapshot } from '../../../src/snapshot/snapshot.js';
import { DAY, snapshotOf } from '../../support/registry.js';

export async function requests(t, start) {
  await t.test('one change seen by many agents is one request', async (t) => {
    const r = await start(t);
    const [first, second] = [
      await r.clientFor('agent', { name: 'first' }),
      await r.clientFor('agent', { name: 'second' }),
    ];
    const queued = [];
    r.registry.requests.onQueued.add(async (_, { server }) => queued.push(server));
    const value = JSON.parse(
      '{"name":"odd","description":"\\u0000","inputSchema":{"__proto__":{"type":"string"}}}',
    );
    const bytes = encodeSnapshot({
      launch: null,
      items: [{ kind: 'tool', name: 'odd', value }],
      uncaptured: [],
    });
    const digest = digestOf(bytes);
    t.same(await first.fileRequest('a', bytes, 'guard'), { server: 'a', digest, state: 'pending' });
    r.clock.offset = DAY;
    await Promise.all(Array.from({ length: 49 }, () => second.fileRequest('a', bytes, 'guard')));
    const { items } = await r.api.requests();
    t.match(items, {
      length: 1,
      0: { digest, count: 50, requester: 'first', source: 'guard', approvers: [], quorum: 1 },
    });
    t.ok(Date.parse(items[0].lastSeenAt) - Date.parse(items[0].firstSeenAt) >= DAY);
    t.same(queued, ['a']);
    t.same(await second.snapshot(digest), bytes);
    await t.rejects(first.fileRequest('a', Buffer.from(`${bytes}\n`), 'guard'), {
      status: 400,
      message: /canonical/,
    });
    await t.rejects(first.fileRequest('a b', bytes, 'guard'), { status: 400 });
  });

  await t.test('which digests return to the queue', async (t) => {
    const r = await start(t);
    const again = async (text, source = 'guard') =>
      (await r.api.fileRequest('a', snapshotOf(text), source)).state;
    await r.reject('a', await r.file('a', 'rejected'));
    await r.approve('a', await r.file('a', 'expires'));
    const revoked = await r.file('a', 'revoked');
    await r.approve('a', revoked);
    await r.revoke('a', revoked);
    t.same(
      [
        await again('rejected'),
        await again('rejected', 'capture'),
        await again('expires'),
        await again('revoked'),
      ],
      ['rejected', 'rejected', 'approved', 'rejected'],
    );
    t.same((await r.api.requests()).items, []);
    t.equal(await again('revoked', 'capture'), 'pending');
    r.clock.offset = 91 * DAY;
    t.equal(await again('expires'), 'pending');
    t.equal((await r.api.requests()).items.length, 2);
  });

  await t.test('a flood from one token is bounded, buries nobody, and can be dropped', async (t) => {
    const r = await start(t);
    const [honest, noisy] = [
      await r.clientFor('agent', { name: 'honest' }),
      await r.clientFor('agent', { name: 'noisy' }),
    ];
    const { perServer, requests } = QUEUE_SHARE.agent;
    const flood = async (count, serverOf) => {
      const filings = Array.from({ length: count }, (_, n) =>
        noisy.fileRequest(serverOf(n), snapshotOf(`${count} ${n}`), 'guard'),
      );
      return (await Promise.allSettled(filings)).flatMap((result) =>
        result.status === 'rejected' ? [result.reason] : [],
      );
    };
    await honest.fileRequest('real', snapshotOf('real'), 'guard');
    t.match(await flood(perServer + 1, () => 'same'), {
      length: 1,
      0: { status: 429, code: 'queue-full', retryAfterSeconds: 3600 },
    });
    t.equal((await flood(requests, (n) => `server-${n}`)).length, perServer);
    await honest.fileRequest('same', snapshotOf('real too'), 'guard');

    const queue = await everyItem((cursor) => r.api.requests({ cursor, limit: 70 }));
    t.equal(new Set(queue.map(({ digest }) => digest)).size, requests + 2);
    t.equal(
      queue.findLastIndex(({ requester }) => requester === 'honest'),
      REQUESTS_PER_TURN + 1,
    );

    const { digest } = queue.at(-1);
    await r.approve('elsewhere', digest);
    t.equal(await r.api.dropRequestsOf(noisy.issued.id), requests);
    t.same(
      (await r.api.servers()).items.map(({ server }) => server),
      ['elsewhere', 'real', 'same'],
    );
    t.equal((await r.registry.store.db.selectFrom('snapshots').select('digest').execute()).length, 3);
    await t.resolves(r.api.snapshot(digest), 'an approved snapshot stays');
  });
}
