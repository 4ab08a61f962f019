import { verify } from '../../../src/client/status/verify.js';
import { decisionDraft } from '../../../src/registry/log/rows.js';
import { append } from '../../../src/registry/log/tree.js';
import { digestOf } from '../../../src/snapshot/snapshot.js';
import { parseDecision } from '../../../src/trust/decision.js';
import { payloadId, payloadOf } from '../../../src/trust/envelope.js';
import { publicPem } from '../../../src/trust/keys.js';
import { readStatus } from '../../../src/trust/status.js';
import { verifyBundle } from '../../../src/trust/verify-bundle.js';
import { DAY, entriesOf, FIRST, newKey, SECOND, snapshotOf } from '../../support/registry.js';

export async function decisions(t, start) {
  await t.test('an approval is logged with a proof, and a retry is stored once', async (t) => {
    const r = await start(t);
    const digest = await r.file('a', 'one');
    const reason = 'NUL \0, é and 😀 survive';
    const bundle = await r.sign('approval', 'a', digest, { reason });
    const answers = await Promise.all([1, 2, 3].map(() => r.api.submit(bundle)));
    await r.revoke('b');
    answers.push(await r.api.submit(bundle));
    for (const answer of answers) {
      t.match(verifyBundle(answer.bundle, r.policy(), new Date()), {
        index: 1,
        approver: FIRST,
        decision: { digest, reason },
      });
    }
    t.same(
      (await entriesOf(r.api)).map(({ kind }) => kind),
      ['policy', 'approval', 'revocation'],
    );
    t.match(await verify({ server: 'a', digest, home: r.home().folder }), { digest });
  });

  await t.test('what does not verify is not stored', async (t) => {
    const r = await start(t);
    const digest = await r.file('a', 'one');
    const good = await r.sign('approval', 'a', digest);
    const { checkpoint } = await r.status('a');
    const other = await r.sign('approval', 'a', digest, { reason: 'Other.' });
    await t.rejects(
      r.api.submit({ ...good, dsseEnvelope: { ...good.dsseEnvelope, payload: other.dsseEnvelope.payload } }),
      { code: 'invalid' },
    );
    const at = (days) => new Date(Date.now() + days * DAY).toISOString();
    for (const [fields, code] of [
      [{ key: newKey() }, 'invalid'],
      [{ organisation: 'another' }, 'invalid'],
      [{ signedAt: at(-2), expiresAt: at(-1) }, 'expired'],
      [{ expiresAt: at(91) }, 'unapproved'],
      [{ checkpoint: { ...checkpoint, size: 2 } }, 'forked'],
      [{ checkpoint: { ...checkpoint, root: Buffer.alloc(32).toString('base64') } }, 'forked'],
    ]) {
      await t.rejects(r.approve('a', digest, fields), { name: 'Refusal', code }, Object.keys(fields).join());
    }
    await t.rejects(r.approve('a', digestOf(snapshotOf('never filed'))), { status: 404 });
    await t.rejects(r.reject('b', digest), { status: 404 });
    t.equal((await entriesOf(r.api)).length, 1);
    t.same((await r.api.servers()).items, [{ server: 'a', approved: 0, pending: 1 }]);
  });

  await t.test('a revocation ends an approval, which no replay revives', async (t) => {
    const r = await start(t);
    const digest = await r.file('a', 'one');
    const first = await r.sign('approval', 'a', digest);
    const heldBack = await r.sign('approval', 'a', digest, { by: SECOND });
    await r.api.submit(first);
    await r.revoke('a');
    await r.api.submit(first);
    await t.rejects(r.api.submit(heldBack), { code: 'revoked' });
    t.match(await r.status('a'), { approved: { length: 0 }, revoked: true });
    await r.approve('a', digest);
    t.equal((await r.status('a')).approved.length, 1);
  });

  await t.test('the requester approves only where the policy allows it', async (t) => {
    const r = await start(t);
    await r.publish((policy) => (policy.rules[0].requesterMayApprove = false));
    const digest = await r.file('a', 'one');
    await t.rejects(r.approve('a', digest), { message: /made the request/ });
    await t.resolves(r.approve('a', digest, { by: SECOND }));
  });

  await t.test('work that joins a decision commits with it, or undoes it alone', async (t) => {
    const r = await start(t);
    const digest = await r.file('a', 'one');
    r.registry.decisions.onLogged.add(async (db, { decision, index }) => {
      await db
        .insertInto('servers')
        .values({ server: `seen-${index}` })
        .execute();
      if (decision.kind === 'approval') await db.insertInto('servers').values({ server: 'a' }).execute();
    });
    const bundles = [await r.sign('approval', 'a', digest), await r.sign('revocation', 'b', null)];
    const head = (await r.registry.view()).head;
    const results = await Promise.allSettled(
      bundles.map((bundle) => r.registry.decisions.submit(bundle, head)),
    );
    t.match(results, [{ status: 'rejected' }, { value: { index: 1 } }]);
    t.same(
      (await r.api.servers()).items.map(({ server }) => server),
      ['a', 'b', 'seen-1'],
    );
    t.match((await r.api.requests()).items, [{ digest, state: 'pending' }]);
    t.equal((await r.status('b')).checkpoint.size, 2);
  });

  await t.test('a client refuses an approval that was written straight into the database', async (t) => {
    const r = await start(t);
    const digest = await r.file('a', 'one');
    const { store, heads } = r.registry;
    const insert = async (key, claimed) => {
      const { dsseEnvelope: envelope } = await r.sign('approval', 'a', digest, { key });
      const entry = { envelope, verifier: publicPem(claimed) };
      const signed = {
        entry,
        decision: parseDecision(payloadOf(envelope)),
        approver: FIRST,
        id: payloadId(envelope),
        dedupeKey: '',
      };
      await store.write(async (db) =>
        append(db, await heads.within(db), decisionDraft(signed, r.policy(), new Date())),
      );
    };
    for (const claimed of [r.keys.log, r.keys[FIRST]]) {
      await insert(r.keys.log, claimed);
      t.equal(readStatus(await r.api.status('a')).approvals.length, 1, 'the registry serves it');
      await t.rejects(verify({ server: 'a', digest, home: r.home().folder }), { code: 'unapproved' });
    }
    await insert(r.keys[FIRST], r.keys[FIRST]);
    await t.resolves(
      verify({ server: 'a', digest, home: r.home().folder }),
      'only the signature was at fault',
    );
  });
}
