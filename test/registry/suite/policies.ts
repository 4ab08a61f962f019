import { verify } from '../../../src/client/status/verify.js';
import { newOrigin, parseCheckpoint } from '../../../src/log/checkpoint.js';
import { consequencesOf } from '../../../src/signing/policy/describe.js';
import { publicPem } from '../../../src/trust/keys.js';
import { readPolicy } from '../../../src/trust/policy.js';
import { readStatus } from '../../../src/trust/status.js';
import { verifyBundle } from '../../../src/trust/verify-bundle.js';
import { until } from '../../support/cli.js';
import { entriesOf, newKey, SECOND, snapshotOf } from '../../support/registry.js';
import { watching } from './watching.js';

/** `previous` replaces what an honest draft would cite. */
async function startNewLog(r, previous = {}) {
  const { checkpoint, revocations } = await r.api.handover();
  const log = { origin: newOrigin('example'), key: await r.api.createLogKey() };
  return r.publish((policy) => (policy.log = { ...log, previous: { checkpoint, revocations, ...previous } }));
}

export async function policies(t, start) {
  await t.test('only the next version, signed by the root keys, is published, and once', async (t) => {
    const r = await start(t);
    const unchanged = () => {};
    await t.rejects(r.api.publishPolicy(r.signPolicy(unchanged, newKey())), { code: 'invalid' });
    await t.rejects(r.api.publishPolicy(r.signPolicy((policy) => (policy.version = 3))), { code: 'invalid' });
    await t.rejects(
      r.publish((policy) => (policy.log.key = publicPem(newKey()))),
      { status: 409 },
    );
    const [one, rival] = [r.signPolicy(unchanged), r.signPolicy((policy) => (policy.statusSeconds = 600))];
    t.same([(await r.api.publishPolicy(one)).index, (await r.api.publishPolicy(one)).index], [1, 1]);
    await t.rejects(r.api.publishPolicy(rival), { code: 'invalid' });
    t.same(
      (await r.api.policies()).map((envelope) => readPolicy(envelope).version),
      [1, 2],
    );
    t.same(await r.api.policies(1), [one]);
  });

  await t.test('the log key rotates under a client that knew only the old one', async (t) => {
    const r = await start(t);
    const home = r.home().folder;
    const digest = await r.file('a', 'one');
    await r.approve('a', digest);
    await verify({ server: 'a', digest, home });
    const stream = await watching(t, r, 'a');
    const key = await r.api.createLogKey();
    t.equal((await r.status('a')).approved.length, 1, 'a new key signs nothing yet');
    await r.publish((policy) => (policy.log.key = key));
    await until(
      () => readPolicy(readStatus(stream.envelopes.at(-1)).policy.envelope).version === 2,
      'the push',
    );
    t.equal(stream.latest().approved.length, 1);
    t.equal(verifyBundle((await r.api.entry(1)).bundle, r.policy(), new Date()).index, 1);
    const second = await r.file('b', 'two');
    await r.approve('b', second);
    await t.resolves(verify({ server: 'b', digest: second, home }));
  });

  await t.test('a new log carries every revocation, and the approvals that stand', async (t) => {
    const r = await start(t);
    const [kept, revoked] = [await r.file('a', 'kept'), await r.file('a', 'revoked')];
    await r.approve('a', kept);
    const ended = await r.sign('approval', 'a', revoked);
    await r.api.submit(ended);
    await r.revoke('a', revoked);
    const { checkpoint, revocations } = await r.status('a');
    const key = await r.api.createLogKey();
    const startLog = (carried) =>
      r.publish(
        (policy) =>
          (policy.log = {
            origin: newOrigin('example'),
            key,
            previous: { checkpoint, revocations: carried },
          }),
      );
    await t.rejects(startLog([]), { status: 409, message: /lacks entry 3/ });
    t.equal((await startLog(revocations.map(({ id, digest }) => ({ id, server: 'a', digest })))).index, 0);
    t.same(
      (await entriesOf(r.api)).map(({ index, kind }) => [index, kind]),
      [
        [0, 'policy'],
        [1, 'approval'],
      ],
    );
    await t.rejects(r.api.submit(ended), { code: 'revoked' });
    await t.resolves(verify({ server: 'a', digest: kept, home: r.home().folder }));
    await t.rejects(verify({ server: 'a', digest: revoked, home: r.home().folder }), { code: 'revoked' });
    t.equal((await r.approve('a', revoked)).index, 2);
    t.equal((await r.status('a')).approved.length, 2);
    t.equal((await r.api.policies()).length, 2);
  });

  await t.test('a carried revocation keeps only its own digest out of the queue', async (t) => {
    const r = await start(t);
    const revoked = await r.file('a', 'revoked');
    await r.approve('a', revoked);
    await r.revoke('a', revoked);
    await startNewLog(r);
    t.equal((await r.api.fileRequest('a', snapshotOf('revoked'), 'guard')).state, 'rejected');
    t.equal((await r.api.fileRequest('a', snapshotOf('drifted'), 'guard')).state, 'pending');
  });

  await t.test('listings and the queue follow the current policy', async (t) => {
    const r = await start(t);
    await r.publish((policy) => (policy.rules[0].quorum = 2));
    const digest = await r.file('a', 'one');
    await r.approve('a', digest, { by: SECOND });
    t.match((await r.api.requests()).items, [{ approvers: [SECOND], quorum: 2 }]);
    await r.publish((policy) => (policy.rules[0].quorum = 1));
    t.same((await r.api.requests()).items, []);
    t.match((await r.api.approvals()).items, [{ state: 'approved' }]);
    await r.publish((policy) => (policy.approvers[1].keys = [publicPem(newKey())]));
    t.same((await r.api.approvals()).items, [], 'a key that left the policy counts no longer');
    t.same((await r.status('a')).approved, []);
  });

  await t.test('a new log must cite a checkpoint that the registry holds', async (t) => {
    const r = await start(t);
    const kept = parseCheckpoint(await r.api.checkpoint());
    const root = Buffer.alloc(32).toString('base64');
    const [lost, forked] = [
      { ...kept, size: 2, root },
      { ...kept, root },
    ];
    for (const previous of [{ checkpoint: lost }, { checkpoint: forked }, { checkpoint: lost, kept: forked }])
      await t.rejects(startNewLog(r, previous), { status: 409, message: /Draft it again/ });
    await t.resolves(startNewLog(r, { checkpoint: lost, kept }));
  });

  await t.test('a policy that follows an unknown log says to restore a newer backup', async (t) => {
    const r = await start(t);
    const kept = parseCheckpoint(await r.api.checkpoint());
    const following = (origin) =>
      r.signPolicy((policy) => {
        policy.version += 2;
        const previous = { checkpoint: { ...kept, origin, size: 9 }, kept, revocations: [] };
        Object.assign(policy.log, { origin: newOrigin('example'), previous });
      });
    await t.rejects(r.api.publishPolicy(following(newOrigin('example'))), { message: /a newer backup/ });
    await t.resolves(r.api.publishPolicy(following(kept.origin)));
  });

  await t.test('of the previous log, only a revocation that it lacked may be sent again', async (t) => {
    const r = await start(t);
    const digest = await r.file('a', 'one');
    const carried = await r.sign('revocation', 'a', null);
    const lost = await r.sign('revocation', 'a', digest);
    const rejection = await r.sign('rejection', 'a', digest);
    await r.api.submit(carried);
    await startNewLog(r);
    await t.rejects(r.api.submit(rejection), { code: 'invalid', message: /under the previous log/ });
    await r.approve('a', digest);
    await t.rejects(r.api.submit(carried), { code: 'invalid', message: /is carried/ });
    t.equal((await r.status('a')).approved.length, 1);
    await r.api.submit(lost);
    t.same((await r.status('a')).approved, []);
  });

  await t.test('an approval that a new log ends is announced, and waits for review again', async (t) => {
    const r = await start(t);
    const waiting = async () => (await r.api.requests()).items.map(({ server }) => server);
    await r.approve('older', await r.file('older', 'one'));
    const first = r.policy();
    await startNewLog(r);
    t.same(await waiting(), []);
    await r.approve('newer', await r.file('newer', 'one'));
    const second = r.policy();
    await startNewLog(r);
    t.same(await waiting(), ['older']);
    t.notMatch(consequencesOf(first, second).join(), /end now/);
    t.match(consequencesOf(second, r.policy()).join(), /end now/);
  });
}
