import { verify } from '../../../src/client/status/verify.js';
import { newOrigin } from '../../../src/log/checkpoint.js';
import { publicPem } from '../../../src/trust/keys.js';
import { readPolicy } from '../../../src/trust/policy.js';
import { readStatus } from '../../../src/trust/status.js';
import { verifyBundle } from '../../../src/trust/verify-bundle.js';
import { until } from '../../support/cli.js';
import { newKey, SECOND } from '../../support/registry.js';
import { watching } from './watching.js';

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
      (await r.api.entries(0)).map(({ index, kind }) => [index, kind]),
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
}
