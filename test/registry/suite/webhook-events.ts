import { warnOfExpiries } from '../../../src/registry/webhooks/expiries.js';
import { MAX_OUTBOX_FOR_WARNINGS } from '../../../src/registry/webhooks/limits.js';
import { Outbox } from '../../../src/registry/webhooks/outbox.js';
import { DEFAULT_TERMS } from '../../../src/snapshot/terms.js';
import { addReceiver } from '../../support/receiver.js';
import { DAY, FIRST, SECOND, snapshotOf } from '../../support/registry.js';

/** A whole scan, so that a test need not guess when the registry's own has ended. */
const scan = ({ registry }) =>
  warnOfExpiries(registry, new Outbox(registry.now, undefined), new AbortController().signal);
const warnings = async (hook) => (await hook.drained()).filter(({ type }) => type.endsWith('.expiring'));

export async function webhookEvents(t, start) {
  await t.test('one event for a request that many agents see, and one for each decision', async (t) => {
    const r = await start(t);
    const other = await r.replica();
    await r.publish((policy) => (policy.rules[0].quorum = 2));
    const hook = await addReceiver(t, r, 'a');
    const agents = [await r.clientFor('agent'), await r.clientFor('agent', { at: other.url })];
    const [{ digest }] = await Promise.all(
      Array.from({ length: 40 }, (_, at) =>
        agents[at % 2].fileRequest('github', snapshotOf('Server text'), 'guard'),
      ),
    );
    const approval = await r.sign('approval', 'github', digest, { ticket: 'SEC-1' });
    await Promise.all([r.api.submit(approval), other.api.submit(approval)]);
    await r.approve('github', digest, { by: SECOND });
    const unwanted = await r.file('github', 'Other server text');
    await r.reject('github', unwanted);
    await r.file('github', 'Other server text');
    await r.revoke('github', null, { reason: 'Compromised \0 é' });
    await r.publish((policy) => (policy.rules[0].quorum = 1));
    const events = await hook.drained();
    t.equal(events.length, 7);
    t.has(events, [
      { type: 'request.created', data: { server: 'github', digest, requester: 'agent', source: 'guard' } },
      {
        type: 'approval.logged',
        data: { digest, approver: FIRST, approved: false, ticket: 'SEC-1', index: 2 },
      },
      { type: 'approval.logged', data: { digest, approver: SECOND, approved: true } },
      { type: 'request.created', data: { digest: unwanted, source: 'capture' } },
      { type: 'rejection.logged', data: { digest: unwanted } },
      { type: 'revocation.logged', data: { server: 'github', digest: null, reason: 'Compromised \0 é' } },
      { type: 'policy.logged', data: { version: 3 } },
    ]);
    t.notMatch(JSON.stringify(events), /server text/i);
  });

  await t.test('an event commits with its cause, or not at all, and links to the console', async (t) => {
    const r = await start(t);
    const linking = await r.replica({ console: { url: new URL('https://registry.example.com/tv/') } });
    const hook = await addReceiver(t, r, 'a');
    r.registry.requests.onQueued.add(() => Promise.reject(new Error('A later step of the write failed.')));
    await t.rejects(r.file('undone', 'text'), { status: 500 });
    const { digest } = await linking.api.fileRequest('kept', snapshotOf('text'), 'capture');
    t.same(
      (await hook.drained()).map(({ data }) => data.url),
      [`https://registry.example.com/tv/requests/kept/${digest}`],
    );
  });

  await t.test('a coming expiry is told once, and not after a renewal or a revocation', async (t) => {
    const r = await start(t);
    const other = await r.replica();
    const digests = {};
    for (const server of ['due', 'renewed', 'other-terms', 'revoked', 'replaced'])
      await r.approve(server, (digests[server] = await r.file(server, 'one')));
    r.clock.offset = 75 * DAY;
    await r.approve('renewed', digests.renewed);
    await r.approve('other-terms', digests['other-terms'], { terms: { ...DEFAULT_TERMS, match: 'exact' } });
    await r.revoke('revoked');
    const newerDigest = await r.file('replaced', 'two');
    await r.approve('replaced', newerDigest);
    const hook = await addReceiver(t, r, 'a');
    await scan(r);
    t.same(await warnings(hook), [], 'not 15 days before');

    r.clock.offset = 77 * DAY;
    await hook.received(2);
    await Promise.all([r, other, await r.replica()].map(scan));
    t.has(await warnings(hook), [
      {
        type: 'approval.expiring',
        data: { server: 'due', digest: digests.due, approvers: [FIRST], newerDigest: null },
      },
      { type: 'approval.expiring', data: { server: 'replaced', digest: digests.replaced, newerDigest } },
    ]);
    const late = await addReceiver(t, r, 'late');
    await late.received(2);
    t.equal((await warnings(late)).length, 2, 'a new webhook hears what is already coming');
    t.equal((await warnings(hook)).length, 2);

    r.clock.offset = 152 * DAY;
    await scan(r);
    const next = (await warnings(hook)).slice(2).map(({ data }) => data.server);
    t.same(next, ['renewed', 'other-terms', 'replaced'], 'a renewal has an expiry of its own');
  });

  await t.test("the policy's expiry is told once for each date", async (t) => {
    const r = await start(t);
    const hook = await addReceiver(t, r, 'a');
    const { expiresAt } = r.policy();
    r.clock.offset = 352 * DAY;
    await hook.received(1);
    await r.publish(() => {});
    await scan(r);
    await r.publish((policy) => (policy.expiresAt = new Date(r.clock.now() + 365 * DAY).toISOString()));
    await scan(r);
    t.same(
      (await warnings(hook)).map(({ data }) => data),
      [{ version: 1, expiresAt }],
    );
  });

  await t.test('a coming expiry waits while the outbox is long, and is told later', async (t) => {
    const r = await start(t);
    const digest = await r.file('a', 'text');
    const hook = await addReceiver(t, r, 'a');
    const { store } = r.registry;
    const backlog = Array.from({ length: MAX_OUTBOX_FOR_WARNINGS }, (_, at) => ({
      webhook: 'a',
      number: -at,
      id: 'id',
      type: 'webhook.test',
      body: Buffer.from('{}'),
      created_at: 0,
      due_at: r.clock.now() + DAY,
      attempts: 0,
    }));
    await store.write((db) => db.insertInto('webhook_outbox').values(backlog).execute());
    await r.approve('a', digest, { expiresAt: new Date(r.clock.now() + DAY).toISOString() });
    await scan(r);
    t.same(await store.db.selectFrom('webhook_warnings').selectAll().execute(), []);
    await store.write((db) => db.deleteFrom('webhook_outbox').where('number', '<=', 0).execute());
    await scan(r);
    t.equal((await warnings(hook)).length, 1);
  });
}
