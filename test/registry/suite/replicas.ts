import { sql } from 'kysely';
import { parseCheckpoint } from '../../../src/log/checkpoint.js';
import { Registry } from '../../../src/registry/registry.js';
import { verifyBundle } from '../../../src/trust/verify-bundle.js';
import { until } from '../../support/cli.js';
import { replay } from './log.js';
import { watching } from './watching.js';

export async function replicas(t, start) {
  await t.test('concurrent writers on three replicas make one gapless log', async (t) => {
    const r = await start(t);
    const apis = [r.api, (await r.replica()).api, (await r.replica()).api];
    const checkpoint = parseCheckpoint(await r.api.checkpoint());
    const bundles = await Promise.all(
      Array.from({ length: 45 }, (_, n) => r.sign('revocation', `server-${n}`, null, { checkpoint })),
    );
    const answers = await Promise.all(
      bundles.flatMap((bundle, n) => [apis[n % 3].submit(bundle), apis[(n + 1) % 3].submit(bundle)]),
    );
    const trees = await replay(apis[2]);
    t.equal(trees.length, 46);
    t.equal(new Set(answers.map(({ index }) => index)).size, 45);
    const signed = answers.map(({ bundle }) => verifyBundle(bundle, r.policy(), new Date()).checkpoint);
    t.same(
      signed.filter(({ size, root }) => trees[size - 1].root.toString('base64') !== root),
      [],
      'no checkpoint forks',
    );
  });

  await t.test("one replica's revocations reach another's readers and streams", async (t) => {
    const r = await start(t);
    const other = await r.replica();
    const agent = await r.clientFor('agent', { at: other.url });
    const digest = await r.file('a', 'one');
    await r.approve('a', digest);
    const [stream, kept] = [await watching(t, r, 'a', agent), await watching(t, r, 'a', other.api)];
    t.equal((await r.status('b', agent)).revoked, false);
    await r.revoke('b');
    t.equal((await r.status('b', agent)).revoked, true, 'the very next read has it');
    await r.revoke('a');
    await until(() => stream.latest().revoked, 'the push');

    await r.api.revokeToken(agent.issued.id);
    await t.rejects(agent.status('a'), { status: 401 });
    await until(() => stream.error, "the token's stream to end");
    t.equal(kept.error, undefined);
  });

  await t.test('a database from a newer release is refused, at the start and while running', async (t) => {
    const r = await start(t);
    const stream = await watching(t, r, 'a');
    await r.registry.store.write((db) => sql`update schema_version set version = version + 1`.execute(db));
    await t.rejects(Registry.open(r.location), { message: /newer release/ });
    await t.rejects(r.api.status('a'), { status: 503, message: /newer release/, retryAfterSeconds: 2 });
    t.equal((await fetch(`${r.url}/readyz`)).status, 503);
    await until(() => stream.error, 'the stream to end');
  });
}
