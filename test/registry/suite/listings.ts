import { everyItem } from '../../../src/client/api/pages.js';
import { ROWS_PER_SCAN } from '../../../src/registry/limits.js';
import { mayHold } from '../../../src/registry/listings/sieve.js';
import { plainDraft } from '../../../src/registry/log/rows.js';
import { append } from '../../../src/registry/log/tree.js';
import { publicPem } from '../../../src/trust/keys.js';
import { DAY, FIRST, newKey, SECOND } from '../../support/registry.js';

const inDays = (days) => new Date(Date.now() + days * DAY).toISOString();

export async function listings(t, start) {
  const r = await start(t);
  await r.publish((policy) => policy.rules.unshift({ ...policy.rules[0], servers: 'pair-*', quorum: 2 }));
  const digest = await r.file('Git_hub', 'one');
  for (const server of ['gitxhub', 'pair-full', 'pair-half', 'renewed', 'revoked', 'waiting'])
    await r.file(server, 'one');
  const together = inDays(3);
  await r.approve('Git_hub', digest, { expiresAt: inDays(10), reason: 'Überprüft, 100%', ticket: 'SEC-7' });
  await r.approve('gitxhub', digest, { expiresAt: together });
  await r.approve('pair-full', digest, { expiresAt: together });
  await r.approve('pair-full', digest, { expiresAt: together, by: SECOND });
  await r.approve('pair-half', digest);
  await r.approve('renewed', digest, { expiresAt: inDays(1) });
  await r.approve('renewed', digest);
  await r.approve('revoked', digest, { expiresAt: inDays(1) });
  await r.revoke('revoked');

  /** Reads one item a page, which tries every cursor. */
  const all = (listing, query = {}) => everyItem((cursor) => r.api[listing]({ ...query, cursor, limit: 1 }));
  const names = async (listing, query = {}) => (await all(listing, query)).map(({ server }) => server);

  await t.test('approvals', async (t) => {
    t.same(await names('approvals', { state: 'approved' }), ['Git_hub', 'gitxhub', 'pair-full', 'renewed']);
    t.match(await all('approvals', { search: 'PAIR' }), [
      { server: 'pair-full', state: 'approved', approvers: [FIRST, SECOND], quorum: 2, expiresAt: together },
      { server: 'pair-half', state: 'partial', approvers: [FIRST], quorum: 2 },
    ]);
    t.same(await names('approvals', { expiresBefore: inDays(14) }), ['gitxhub', 'pair-full', 'Git_hub']);
    t.same(await names('approvals', { server: 'renewed', digest }), ['renewed']);
  });

  await t.test('partial quorums follow decisions, the policy and the clock', async (t) => {
    const r = await start(t);
    const partial = async () =>
      (await r.api.approvals({ state: 'partial' })).items.map(({ server }) => server);
    await r.approve('a', await r.file('a', 'one'));
    t.same(await partial(), []);
    await r.publish((policy) => (policy.rules[0].quorum = 2));
    await r.approve('b', digest);
    t.same(await partial(), ['a', 'b']);
    await r.approve('a', digest, { by: SECOND, expiresAt: inDays(1) });
    await r.revoke('b');
    t.same(await partial(), []);
    r.clock.offset = 2 * DAY;
    t.same(await partial(), ['a']);
  });

  await t.test('servers and requests', async (t) => {
    t.equal((await names('servers')).length, 7);
    t.same(await all('servers', { search: 'git_' }), [{ server: 'Git_hub', approved: 1, pending: 0 }]);
    t.same(await names('requests'), ['waiting', 'pair-half']);
    t.same(await names('requests', { state: 'any', search: 'pair' }), ['pair-half', 'pair-full']);
    t.same(await names('requests', { state: 'any', search: 'gIT_' }), ['Git_hub']);
    t.same(await names('requests', { search: 'First-App' }), await names('requests'), 'by requester');
    t.same(await names('requests', { state: 'any', search: 'half first' }), [], 'never across two fields');
  });

  await t.test('history', async (t) => {
    t.same(
      (await all('history')).map(({ index }) => index),
      [10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0],
    );
    t.match(await all('history', { server: 'revoked' }), [
      { kind: 'revocation', digest: null, signer: FIRST },
      { kind: 'approval', digest, reason: 'Reviewed.' },
    ]);
    t.same(
      (await all('history', { kind: 'policy' })).map(({ reason }) => reason),
      ['version 2', 'version 1'],
    );
    for (const search of ['ÜBERPRÜFT', '%', 'sec-7']) t.same(await names('history', { search }), ['Git_hub']);
    await t.rejects(r.api.history({ cursor: 'x' }), { status: 400 });
  });

  await t.test('an approval is due again when its renewal stops counting', async (t) => {
    const due = () => names('approvals', { server: 'waiting', expiresBefore: inDays(14) });
    const key = newKey();
    await r.publish((policy) => policy.approvers[1].keys.push(publicPem(key)));
    await r.approve('waiting', digest, { by: SECOND, expiresAt: inDays(7) });
    await r.approve('waiting', digest, { by: SECOND, key });
    t.same(await due(), []);
    await r.publish((policy) => policy.approvers[1].keys.pop());
    t.same(await due(), ['waiting']);
    await r.revoke('waiting');
    t.same(await due(), []);
  });

  await t.test('a policy that shortens approvals brings their expiry forward', async (t) => {
    await r.publish((policy) => (policy.rules[1].maxApprovalSeconds = (5 * DAY) / 1000));
    t.same(await names('approvals', { expiresBefore: inDays(6) }), [
      'gitxhub',
      'pair-full',
      'Git_hub',
      'renewed',
    ]);
  });

  await t.test('a search skips the stretches that lack its text, and misses nothing', async (t) => {
    const r = await start(t);
    const { store, heads } = r.registry;
    const digest = await r.file('Needle-server', 'one');
    await r.approve('Needle-server', digest, { reason: 'Überprüft 🔍 ΟΔΟΣ' });
    const marked = [ROWS_PER_SCAN - 1, ROWS_PER_SCAN, 2 * ROWS_PER_SCAN + 1];
    const growTo = (end) =>
      store.write(async (db) => {
        for (let { size } = await heads.within(db); size < end; size++) {
          const envelope = { payloadType: '', payload: btoa(String(size)), signatures: [] };
          const text = marked.includes(size) ? 'a needle' : `straw ${size}`;
          await append(db, { log: 0, size }, plainDraft('usage', { envelope }, text, new Date()));
        }
      });
    const found = async (search) =>
      (await everyItem((cursor) => r.api.history({ search, cursor, limit: 1 }))).map(({ index }) => index);
    await growTo(ROWS_PER_SCAN - 1);
    t.same(await found('a needle'), []);
    await growTo(2 * ROWS_PER_SCAN + 2);
    t.same(await found('NEEDLE'), [...marked.toReversed(), 1]);
    for (const search of [
      'ÜBERPRÜFT',
      't 🔍 ',
      'ΟΔΟΣ',
      'ü',
      'First-Approver',
      digest,
      digest.slice(20, 40).toUpperCase(),
    ])
      t.same(await found(search), [1], search);
    t.same(await found('nowhere'), []);
    t.equal(await mayHold(store.db, 0, 'nowhere'), false);
  });
}
