import { randomBytes } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { auditEvidence } from '../../../src/audit/evidence/audit.js';
import { Monitor } from '../../../src/audit/monitor/monitor.js';
import { parseCheckpoint } from '../../../src/log/checkpoint.js';
import { plainDraft } from '../../../src/registry/log/rows.js';
import { append } from '../../../src/registry/log/tree.js';
import { backUp } from '../../../src/registry/recovery/backup.js';
import { move } from '../../../src/registry/recovery/move.js';
import { restore } from '../../../src/registry/recovery/restore.js';
import { registryExists } from '../../../src/registry/create.js';
import { Registry } from '../../../src/registry/registry.js';
import { Store } from '../../../src/registry/store/store.js';
import { publicPem } from '../../../src/trust/keys.js';
import { readPolicy } from '../../../src/trust/policy.js';
import { trustFor } from '../../../src/trust/trust-file.js';
import { until } from '../../support/cli.js';
import { startNewLog } from '../../support/evidence.js';
import { saveEvidence } from '../../support/operations.js';
import { newKey, SECOND } from '../../support/registry.js';
import { watching } from './watching.js';

const passphrase = 'a passphrase for backups';
const READ_ONLY = { status: 503, code: 'read-only' };

/** Every table that the database itself lists. */
async function tablesIn(location) {
  const store = await Store.open(location);
  const tables = {};
  for (const { name } of await store.db.introspection.getTables()) {
    const { rows } = await sql`select * from ${sql.table(name)}`.execute(store.db);
    tables[name] = rows
      .map((row) => JSON.stringify({ ...(row as object), hold: null, hold_note: null }))
      .sort();
  }
  await store.close();
  return tables;
}

/** Gives each empty table a row, so that one that is added later is tested too. */
async function fillEveryTable(location) {
  const store = await Store.open(location);
  const tables = await store.db.introspection.getTables();
  const valueOf = ({ dataType }) =>
    /int/i.test(dataType) ? 2 ** 30 : /text/i.test(dataType) ? 'é"' : randomBytes(9);
  // A table that refers to another takes its row on a later round.
  for (const { name, columns } of [...tables, ...tables]) {
    if ((await sql`select 1 from ${sql.table(name)}`.execute(store.db)).rows.length > 0) continue;
    const row = Object.fromEntries(columns.map((column) => [column.name, valueOf(column)]));
    await store.db
      .insertInto(name as never)
      .values(row)
      .execute()
      .catch(() => {});
  }
  await store.close();
}

export async function recovery(t, start) {
  await t.test('a backup and a move carry every row of every table', async (t) => {
    const r = await start(t);
    await r.approve('a', await r.file('a', randomBytes(800_000).toString('hex')));
    await Promise.all(
      Array.from({ length: 1100 }, () => r.registry.tokens.create({ name: 'a', role: 'agent' })),
    );
    await r.app.close();
    await fillEveryTable(r.location);
    const tables = await tablesIn(r.location);
    t.same(
      Object.keys(tables).filter((name) => tables[name].length === 0),
      [],
    );
    const [path, restored, moved] = [
      join(r.folder, 'backup'),
      await r.emptyLocation(),
      await r.emptyLocation(),
    ];
    t.equal(await backUp(r.location, path, passphrase), 2);
    t.equal(statSync(path).mode & 0o077, 0);
    await restore(restored, { backup: { path, passphrase } });
    await move(r.location, moved);
    for (const location of [restored, moved])
      t.ok(JSON.stringify(await tablesIn(location)) === JSON.stringify(tables));
  });

  await t.test(
    'a backup made during writes restores, read-only until a complete copy catches it up',
    async (t) => {
      const r = await start(t);
      const digest = await r.file('a', 'one');
      await r.approve('a', digest);
      const rejected = await r.file('c', 'three');
      const backup = { path: join(r.folder, 'backup'), passphrase };
      const early = await saveEvidence(r, join(r.folder, 'early.zip'));
      await r.revoke('before');
      let isBackedUp = false;
      const writing = (async () => {
        for (let n = 0; !isBackedUp; n++) await r.revoke(`during-${n}`);
      })();
      await backUp(r.location, backup.path, passphrase).finally(() => (isBackedUp = true));
      await writing;
      const partial = await saveEvidence(r, join(r.folder, 'partial.zip'));
      await r.revoke('a');
      await r.reject('c', rejected);
      await r.approve('b', await r.file('b', 'two'));
      await r.publish((policy) => (policy.rules[0].maxApprovalSeconds += 1));
      const whole = await saveEvidence(r, join(r.folder, 'whole.zip'));
      const checkpoint = await r.api.checkpoint();

      const at = await r.emptyLocation();
      t.match(await restore(at, { backup }), { hold: 'restored' });
      const restored = await r.replica({ at });
      const { api } = restored;
      const revocation = await r.sign('revocation', 'b', null);
      await t.rejects(api.status('a'), READ_ONLY);
      await t.rejects(
        api.watch('a', {}, () => t.fail('a status')),
        READ_ONLY,
      );
      await t.rejects(api.submit(revocation), READ_ONLY);
      await t.rejects(
        restored.registry.decisions.submit(revocation, (await restored.registry.view()).head),
        READ_ONLY,
      );
      await t.rejects(api.publishPolicy((await r.api.policies(1))[0]), READ_ONLY);
      await t.rejects(api.call('GET', '/v1/export', { query: { format: 'evidence' } }), READ_ONLY);
      t.match((await api.history({ server: 'a' })).items, { length: 1 }, 'it can be read');

      const known = { trust: r.trust, policy: undefined, checkpoints: [parseCheckpoint(checkpoint)] };
      const catchUp = (path, complete = true) => restore(at, { copy: { path, complete }, known });
      await t.rejects(catchUp(early), { message: /not complete: it has 2 entries/ });
      await t.rejects(catchUp(partial), { message: /this machine has seen a checkpoint/ });
      t.match(await catchUp(partial, false), { hold: 'restored' });
      await t.rejects(api.status('a'), READ_ONLY);
      t.equal((await catchUp(whole)).hold, null);
      t.same(parseCheckpoint(await api.checkpoint()), parseCheckpoint(checkpoint));
      t.equal((await r.status('a', api)).revoked, true);
      t.equal((await r.status('b', api)).approved.length, 1);
      t.same((await api.requests()).items, []);
      await api.submit(revocation);
      const after = await saveEvidence({ ...restored, token: r.token }, join(r.folder, 'after.zip'));
      await t.resolves(auditEvidence(after, r.trust, { checkpoint }));
      await t.rejects(catchUp(whole), { message: /already a registry/ });
      await t.rejects(restore(at, { backup }), { message: /already a registry/ });
    },
  );

  await t.test('a copy links a backup to root keys and a log key that are newer', async (t) => {
    const r = await start(t);
    const backup = { path: join(r.folder, 'backup'), passphrase };
    await backUp(r.location, backup.path, passphrase);
    const [root, key] = [newKey(), await r.api.createLogKey()];
    const rotate = (policy) =>
      Object.assign(policy, {
        roots: { threshold: 1, keys: [publicPem(root)] },
        log: { ...policy.log, key },
      });
    const [byOld, byNew] = [r.signPolicy(rotate), r.signPolicy(rotate, root)];
    await r.api.publishPolicy({ ...byOld, signatures: [...byOld.signatures, ...byNew.signatures] });
    const known = { trust: trustFor(r.url, readPolicy(byNew)), policy: undefined, checkpoints: [] };
    const copy = { path: await saveEvidence(r, join(r.folder, 'copy.zip')), complete: true };
    const at = await r.emptyLocation();
    await t.rejects(restore(at, { backup, known }), { code: 'invalid' });
    t.match(await restore(at, { backup, copy, known }), { entries: 2, hold: 'keyless' });
    await t.rejects((await r.replica({ at })).api.status('a'), READ_ONLY);
  });

  await t.test(
    'a record of several logs and a renamed approver is followed, restored and moved',
    async (t) => {
      const r = await start(t);
      const copy = { path: join(r.folder, 'monitor'), complete: true };
      const monitor = await Monitor.open(copy.path, r.api, r.trust);
      const newLog = async () => {
        await startNewLog(r, (await r.api.handover()).revocations);
        await monitor.round();
      };
      const digest = await r.file('a', 'one');
      const [approval, late] = [
        await r.sign('approval', 'a', digest, { by: SECOND }),
        await r.sign('revocation', 'late', null),
      ];
      await r.api.submit(approval);
      await r.revoke('b');
      await r.publish(({ approvers, rules }) => (approvers[1].name = rules[0].approvers[1] = 'renamed'));
      await r.api.submit(approval);
      const first = { path: await saveEvidence(r, join(r.folder, 'first.zip')), complete: true };
      await newLog();
      t.match((await r.status('a')).approved, [{ approvers: ['renamed'] }]);
      await r.api.submit(late);
      await r.approve('c', await r.file('c', 'two'));
      const backup = { path: join(r.folder, 'backup'), passphrase };
      await backUp(r.location, backup.path, passphrase);
      await newLog();
      await r.publish((policy) => delete policy.log.previous);
      await newLog();
      const { entries } = await monitor.round().finally(monitor.close);

      const at = await r.emptyLocation();
      await t.rejects(restore(at, { backup, copy: first }), { message: /ends before the backup does/ });
      t.match(await restore(at, { backup, copy }), { entries, hold: 'keyless' });
      await t.resolves(auditEvidence(await saveEvidence(r, join(r.folder, 'all.zip')), r.trust));
      t.equal(await move(r.location, await r.emptyLocation()), entries);
    },
  );

  await t.test('what does not verify is not restored or moved', async (t) => {
    const [r, stranger] = [await start(t), await start(t)];
    await r.approve('a', await r.file('a', 'one'));
    const [path, at] = [join(r.folder, 'backup'), await r.emptyLocation()];
    await backUp(r.location, path, passphrase);
    await t.rejects(backUp(r.location, path, passphrase), { message: /already exists/ });
    const bytes = readFileSync(path);
    const from = (content) => {
      writeFileSync(`${path}-changed`, content);
      return restore(at, { backup: { path: `${path}-changed`, passphrase } });
    };
    await t.rejects(from(bytes.subarray(0, -20)), { message: /cut short/ });
    await t.rejects(from(bytes.map((byte, n) => (n === bytes.length - 50 ? byte ^ 1 : byte))), {
      message: /damaged/,
    });
    await t.rejects(from('PK'), { message: /not a file that/ });
    const backup = { path, passphrase };
    await t.rejects(restore(at, { backup: { path, passphrase: 'another' } }), {
      message: /passphrase is wrong/,
    });
    await t.rejects(
      restore(at, { backup, known: { trust: stranger.trust, policy: undefined, checkpoints: [] } }),
      {
        code: 'invalid',
      },
    );
    const copy = { path: await saveEvidence(stranger, join(r.folder, 'other.zip')), complete: true };
    await t.rejects(restore(at, { backup, copy }), { code: 'forked' });
    for (const [damage, message] of [
      [sql`update snapshots set bytes = ${Buffer.from('{}')}`, /snapshot does not match/],
      [sql`update subtrees set hash = ${Buffer.alloc(32)}`, /stored hashes/],
      [sql`update entries set kind = 'revocation' where kind = 'approval'`, /first bad entry is 1/],
    ] as const) {
      await r.registry.store.write((db) => damage.execute(db));
      await t.rejects(move(r.location, at), { message });
    }
    t.equal(await registryExists(at), false);
    await t.resolves(r.api.me(), 'and the old database still serves');
  });

  await t.test('a database that lacks an entry, or describes one wrongly, is not copied', async (t) => {
    const revocation = sql`where kind = 'revocation'`;
    const wrongNotes = /notes of position 2 does not match/;
    for (const [damage, message] of [
      ...['statement_id', 'signer', 'server', 'digest', 'verifier_id'].map((column) => [
        sql`update entries set ${sql.ref(column)} = 'other' ${revocation}`,
        wrongNotes,
      ]),
      [sql`update entries set decision = null ${revocation}`, wrongNotes],
      [sql`update entries set decision = entry where position = 0`, /notes of position 0/],
      [sql`delete from entries ${revocation}`, /entries are missing/],
      [sql`update state set policy_version = 0`, /policy in force/],
    ] as const) {
      const r = await start(t);
      await r.approve('a', await r.file('a', 'one'));
      await r.revoke('a');
      // A running replica would notice a lost entry itself.
      await r.app.close();
      const store = await Store.open(r.location);
      await store.write((db) => damage.execute(db));
      await store.close();
      await t.rejects(move(r.location, await r.emptyLocation()), { message });
    }
  });

  await t.test('a move closes the old database, under a running registry, and keeps the log', async (t) => {
    const r = await start(t);
    await r.approve('a', await r.file('a', 'one'));
    const [stream, checkpoint, at] = [
      await watching(t, r, 'a'),
      await r.api.checkpoint(),
      await r.emptyLocation(),
    ];
    await t.rejects(move(r.location, r.location), { message: /already a registry/ });
    t.equal(await move(r.location, at), 2);
    const gone = { status: 503, code: 'moved' };
    await t.rejects(r.api.status('a'), gone);
    await t.rejects(r.registry.tokens.create({ name: 'late', role: 'agent' }), gone);
    await t.rejects(Registry.open(r.location), gone);
    await t.rejects(move(r.location, await r.emptyLocation()), gone);
    await until(() => stream.error, 'the stream to end');

    const [old, next] = [await Store.open(r.location), await Store.open(at)];
    const { hold_note } = await old.db.selectFrom('state').selectAll().executeTakeFirstOrThrow();
    await next.db.updateTable('state').set({ hold: 'arriving', hold_note }).execute();
    await Promise.all([old.close(), next.close()]);
    await t.rejects(Registry.open(at), { message: /did not finish/ });
    t.equal(await move(r.location, at), 2, 'a move that stopped before its last step is finished');
    const { api } = await r.replica({ at });
    t.same(parseCheckpoint(await api.checkpoint()), parseCheckpoint(checkpoint));
    t.equal((await r.status('a', api)).approved.length, 1);
  });

  await t.test('a database that goes back under a replica is held for every replica', async (t) => {
    const r = await start(t);
    await r.revoke('a');
    await r.status('a');
    await r.registry.store.write(async (db) => {
      await db.deleteFrom('entries').where('position', '=', 1).execute();
      await db.updateTable('state').set({ entries: 1 }).execute();
    });
    await t.rejects(r.api.status('a'), { ...READ_ONLY, message: /has lost entries/ });
    await t.rejects((await r.replica()).api.status('a'), READ_ONLY);
  });

  for (const size of [2, 3]) {
    await t.test(`so is one that has grown to ${size} entries again when the replica looks`, async (t) => {
      const r = await start(t);
      await r.revoke('a');
      await r.status('a');
      await r.registry.store.write(async (db) => {
        await db.deleteFrom('entries').where('position', '=', 1).execute();
        await sql`delete from subtrees where node > (select min(node) from subtrees)`.execute(db);
        for (let index = 1; index < size; index++) {
          const envelope = { payloadType: '', payload: btoa(String(index)), signatures: [] };
          await append(db, { log: 0, size: index }, plainDraft('usage', { envelope }, '', new Date()));
        }
      });
      await t.rejects(r.api.status('b'), { ...READ_ONLY, message: /has lost entries/ });
    });
  }
}
