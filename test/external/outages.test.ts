// Real trouble under a real `serve`. The disk is a small tmpfs, which takes the right to mount one.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdtempSync, rmdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import t from 'tap';
import { auditEvidence } from '../../src/audit/evidence/audit.js';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { toolvouch, until } from '../support/cli.js';
import { placeOptions, saveEvidence, serving } from '../support/operations.js';
import { startPostgres } from '../support/postgres.js';
import { snapshotOf, startRegistry } from '../support/registry.js';

/** `use` gets the disk and a life of its own, so that whatever it starts ends before the disk goes. */
async function withSmallDisk(t, megabytes, use) {
  const path = mkdtempSync(join(tmpdir(), 'toolvouch-disk-'));
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${megabytes}m`, 'tmpfs', path]);
  chmodSync(path, 0o755);
  const filler = join(path, 'filler');
  const steps = [];
  try {
    const { blocks, bsize } = statfsSync(path);
    t.equal(blocks * bsize, megabytes * 2 ** 20);
    // The count of free blocks is not exact, so this writes until it is refused.
    const fill = () =>
      t.throws(() => writeFileSync(filler, Buffer.alloc(blocks * bsize)), { code: 'ENOSPC' });
    await use({ path, fill, free: () => rmSync(filler) }, { teardown: (step) => steps.unshift(step) });
  } finally {
    for (const step of steps) await step();
    execFileSync('umount', [path]);
    rmdirSync(path);
  }
}

async function served(life, database) {
  const r = await startRegistry(life, database);
  await r.approve('a', await r.file('a', 'one'));
  const revocation = await r.sign('revocation', 'a', null);
  await r.app.close();
  const { url } = await serving(life, [...placeOptions(r.location), '--port', '0']);
  const api = new RegistryClient({ url, token: r.token });
  async function resumes(t) {
    const { index } = await until(() => api.submit(revocation).catch(() => false), 'service to resume');
    t.equal(index, 2);
    t.equal((await r.status('a', api)).revoked, true);
    const path = await saveEvidence({ url, token: r.token }, join(r.folder, 'evidence.zip'));
    t.equal((await auditEvidence(path, r.trust)).entries.all, 3);
  }
  return { r, url, api, revocation, resumes };
}

await t.test('a full disk under SQLite', (t) =>
  withSmallDisk(t, 8, async (disk, life) => {
    const location = { data: join(disk.path, 'registry') };
    const { r, api, revocation, resumes } = await served(life, { newLocation: () => location });
    disk.fill();
    await t.rejects(api.submit(revocation), { status: 503, message: /disk is full/, retryAfterSeconds: 2 });
    t.equal((await r.status('a', api)).approved.length, 1, 'reads go on');
    const env = { TOOLVOUCH_PASSPHRASE: 'a passphrase for tests' };
    t.match(await toolvouch(['backup', join(disk.path, 'backup'), '--data', location.data], { env }), {
      code: 3,
      stderr: /ENOSPC.*free space/,
    });
    disk.free();
    await resumes(t);
  }),
);

await t.test('a full disk under PostgreSQL', (t) =>
  withSmallDisk(t, 96, async (disk, life) => {
    const { api, resumes } = await served(life, await startPostgres(life, { disk: disk.path }));
    disk.fill();
    const large = snapshotOf(randomBytes(100_000).toString('hex'));
    await t.rejects(api.fileRequest('b', large, 'capture'), { status: 503, message: /disk is full/ });
    disk.free();
    await resumes(t);
  }),
);

await t.test('PostgreSQL is locked, and then restarts', async (t) => {
  const postgres = await startPostgres(t);
  const { r, url, api, revocation, resumes } = await served(t, postgres);
  const other = new pg.Client(r.location.database);
  await other.connect();
  await other.query('begin; select 1 from state for update');
  await t.rejects(api.submit(revocation), { status: 503, message: /has locked/, retryAfterSeconds: 2 });
  t.equal((await r.status('a', api)).approved.length, 1, 'reads go on');
  await other.end();
  await postgres.stop();
  await t.rejects(api.status('a'), { status: 503, message: /cannot be reached/ });
  t.equal((await fetch(`${url}/readyz`)).status, 503);
  await postgres.start();
  await resumes(t);
  t.equal((await fetch(`${url}/readyz`)).status, 200);
});

await t.test('a primary that returns as a standby is not signed from', async (t) => {
  const postgres = await startPostgres(t);
  const { url, api, resumes } = await served(t, postgres);
  const [{ data_directory }] = await postgres.query('show data_directory');
  await postgres.stop();
  writeFileSync(join(data_directory, 'standby.signal'), '');
  await postgres.start();
  await t.rejects(api.status('a'), { status: 503, message: /Connect to the PostgreSQL primary/ });
  t.equal((await fetch(`${url}/readyz`)).status, 503);
  await postgres.query('select pg_promote()');
  await resumes(t);
});
