import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { LogCopy } from '../../src/audit/copy.js';
import { readSince } from '../../src/audit/evidence/since.js';
import { Monitor } from '../../src/audit/monitor/monitor.js';
import { Replay } from '../../src/audit/replay.js';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { Home } from '../../src/client/home.js';
import { checkForkFile } from '../../src/client/status/fork-file.js';
import { checkInclusion } from '../../src/log/check.js';
import { newOrigin, parseCheckpoint, treeOf } from '../../src/log/checkpoint.js';
import { decodeHashes, leafHash } from '../../src/log/hash.js';
import { leafOf } from '../../src/trust/entry.js';
import { signEnvelope } from '../../src/trust/envelope.js';
import { encodeStatement } from '../../src/trust/statement.js';
import { readStatus } from '../../src/trust/status.js';
import { scratch } from '../support/cli.js';
import { auditor, exported, restoredCopy, unzipped } from '../support/evidence.js';
import { DAY, startRegistry } from '../support/registry.js';
import { eventfulHistory, plainHistory } from './history.js';

async function setUp(t) {
  const r = await startRegistry(t);
  const folder = join(scratch(t), 'monitor');
  const trust = r.home().trust();
  /** One round of a monitor that starts afresh. `lies` replace methods of the registry's client. */
  async function round({ url, token } = r, lies = {}) {
    const monitor = await Monitor.open(
      folder,
      Object.assign(new RegistryClient({ url, token }), lies),
      trust,
    );
    return monitor.round().finally(monitor.close);
  }
  const finding = () => JSON.parse(readFileSync(join(folder, 'finding.json'), 'utf8'));
  /** The real status with `changes`, signed with the real log key. */
  const altered = (changes) => ({
    async status(server) {
      const claimed = { ...readStatus(await r.api.status(server)), envelope: undefined };
      return signEnvelope(encodeStatement('status', { ...claimed, ...changes }), r.keys.log);
    },
  });
  return { r, folder, trust, round, finding, altered };
}

await t.test(
  'it follows an honest registry through new keys and a new log, into a copy that restores',
  async (t) => {
    const { r, folder, trust, round } = await setUp(t);
    t.match(await round(), { entries: 1, statuses: 0 });
    const { oldSize } = await eventfulHistory(r);
    const files = await unzipped(await exported(r));
    t.match(await round(), { entries: oldSize + 4, statuses: 3 });
    t.match(await round(), { entries: oldSize + 4 });
    for (const name of ['entries.ndjson', 'snapshots.ndjson'])
      t.equal(readFileSync(join(folder, name), 'utf8'), files[name]);
    t.equal(readFileSync(join(folder, 'checkpoints.ndjson'), 'utf8').split('\n').length, 3);
    const copy = await LogCopy.open(folder);
    let entries = 0;
    for await (const { position } of copy.feed(new Replay(trust))) entries = position + 1;
    t.equal(entries, oldSize + 4);
    const since = await readSince(folder);
    t.match(await auditor(t, r)(files, { since }), { anchor: { size: 4 } });
    for (const opened of [copy, since]) opened.close();
  },
);

await t.test('it raises no alarm while decisions and policies land between its requests', async (t) => {
  const { r, folder, trust } = await setUp(t);
  const monitor = await Monitor.open(folder, r.api, trust);
  let busy = true;
  const deciding = (async () => {
    for (let turn = 0; turn < 30; turn++) {
      const server = `server-${turn % 3}`;
      await r.approve(server, await r.file(server, `Release ${turn}.`));
      if (turn % 4 === 0) await r.revoke(server);
      if (turn % 10 === 5) await r.publish((policy) => (policy.statusSeconds += 1));
    }
  })().finally(() => (busy = false));
  while (busy) await monitor.round();
  await deciding;
  t.match(await monitor.round(), { entries: 42, statuses: 3 });
  await monitor.close();
});

await t.test('a fork of any length leaves evidence that stands alone', async (t) => {
  const { r, folder, trust, round } = await setUp(t);
  const other = await restoredCopy(t, r);
  const fillers = await Promise.all(['a', 'b', 'c'].map((server) => r.sign('revocation', server, null)));
  await r.revoke('notes');
  await r.revoke('mail');
  await round();
  await t.rejects(round(other), { kind: 'rollback' });
  for (const filler of fillers) {
    await other.api.submit(filler);
    await t.rejects(round(other), { kind: 'fork', code: 'forked' });
    t.ok(await checkForkFile(join(folder, 'finding.json'), trust, new Home({ TOOLVOUCH_HOME: folder })));
  }
  t.match(await round(), { entries: 3 }, 'its copy is unharmed');
});

await t.test('it catches a withheld revocation, in an old status or a doctored one', async (t) => {
  const { r, round, finding, altered } = await setUp(t);
  await r.approve('notes', await r.file('notes', 'Finds.'));
  const before = await r.api.status('notes');
  await r.revoke('notes');
  t.ok(await round(r, altered({})), 'signing again is not itself what fails');
  for (const lies of [{ status: async () => before }, altered({ revocations: [] })]) {
    await t.rejects(round(r, lies), { kind: 'withheld-revocation', message: /entry 2 / });
    const { status, checkpoint, revocation } = finding();
    const leaf = leafHash(leafOf((await r.api.entry(2)).entry));
    t.same(readStatus(status).revocations, []);
    t.ok(
      checkInclusion(
        leaf,
        revocation.index,
        treeOf(parseCheckpoint(checkpoint)),
        decodeHashes(revocation.proof),
      ),
    );
  }
});

await t.test('it catches a status that differs from the log in any other way', async (t) => {
  const { r, round, altered } = await setUp(t);
  await r.approve('notes', await r.file('notes', 'Finds.'));
  const unlogged = (await r.sign('revocation', 'notes', null)).dsseEnvelope.payload;
  const underOldPolicy = await r.api.status('notes');
  await r.publish((policy) => (policy.statusSeconds += 1));
  await t.rejects(round(r, altered({ approvals: [] })), {
    kind: 'wrong-status',
    message: /does not approve/,
  });
  for (const days of [200, -2]) {
    const issuedAt = new Date(Date.now() + days * DAY).toISOString();
    const lie = altered(days > 0 ? { approvals: [], issuedAt } : { issuedAt });
    await t.rejects(round(r, lie), { kind: 'wrong-status' }, `dated ${days} days from now`);
  }
  await t.rejects(round(r, altered({ revocations: [unlogged] })), { message: /not in the log/ });
  await t.rejects(round(r, { status: async () => underOldPolicy }), { message: /holds policy 1/ });
  await t.rejects(round(r, { status: async () => ({}) }), { kind: 'wrong-status' });
});

await t.test('it refuses entries that do not give the checkpoint', async (t) => {
  const { r, round } = await setUp(t);
  await round();
  await plainHistory(r);
  await r.registry.store.write((db) =>
    db.updateTable('entries').set({ kind: 'approval' }).where('position', '=', 2).execute(),
  );
  await t.rejects(round(), { kind: 'bad-entry', message: /first bad entry is 2/ });
});

await t.test('it goes on into a new log that the root keys start after a loss', async (t) => {
  const { r, round } = await setUp(t);
  const kept = parseCheckpoint(await r.api.checkpoint());
  const restored = await restoredCopy(t, r);
  await r.approve('notes', await r.file('notes', 'Finds.'));
  const previous = { checkpoint: parseCheckpoint((await round()).checkpoint), kept, revocations: [] };
  await restored.api.publishPolicy(
    r.signPolicy((policy) => Object.assign(policy.log, { origin: newOrigin('example'), previous })),
  );
  t.match(await round(restored), { entries: 3, statuses: 1 });
  await t.rejects(round(), { kind: 'rollback' }, 'and never back');
});

await t.test('its folder survives a crash, shows tampering, and is its own', async (t) => {
  const { r, folder, trust, round } = await setUp(t);
  await plainHistory(r);
  await round();
  const entries = join(folder, 'entries.ndjson');
  for (const name of ['entries.ndjson', 'snapshots.ndjson']) appendFileSync(join(folder, name), '{"half');
  await r.approve('new', await r.file('new', 'New.'));
  t.match(await round(), { entries: 11 });
  t.match(await round(), { entries: 11 });

  const first = await Monitor.open(folder, r.api, trust);
  await t.rejects(round(), { name: 'UsageError', message: /Another monitor/ });
  await first.close();
  writeFileSync(entries, readFileSync(entries, 'utf8').replace('"rejection"', '"approval"'));
  await t.rejects(round(), { message: /own copy .* first bad entry is 2/ });
  t.notOk(existsSync(join(folder, 'finding.json')), 'the registry is not blamed');

  const unzippedExport = scratch(t);
  writeFileSync(join(unzippedExport, 'entries.ndjson'), 'evidence');
  const misplaced = await Monitor.open(unzippedExport, r.api, trust);
  await t.rejects(misplaced.round().finally(misplaced.close), { message: /holds other files/ });
  t.equal(readFileSync(join(unzippedExport, 'entries.ndjson'), 'utf8'), 'evidence');
});
