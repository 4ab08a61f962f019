// Each way back from a lost database, through the built commands.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { organisation, snapshotWith } from '../support/organisation.js';

async function expect(t, result, code, ...patterns) {
  const { stdout, stderr, code: actual } = await result;
  t.equal(actual, code, stdout + stderr);
  for (const pattern of patterns) t.match(stdout + stderr, pattern);
  return stdout;
}

/** Two approvals and a backup. Then one is revoked, unseen by the first approver's machine. */
async function beforeTheLoss(t) {
  const org = await organisation(t);
  const snapshot = snapshotWith({ search: 'Searches.' });
  const [digest] = [await org.file('kept', snapshot), await org.file('revoked', snapshot)];
  await org.approve('kept', digest);
  const { bundle } = await org.approve('revoked', digest);
  await expect(t, org.run(['verify', 'kept', digest]), 0);
  await expect(t, org.run(['backup', 'backup']), 0, /entries in it: 3/);
  await org.revoke('revoked');
  async function restoreWith(...args) {
    await org.stop();
    rmSync(org.location.data, { recursive: true });
    const stdout = await expect(t, org.run(['restore', ...args]), 0);
    await org.start();
    const token = /TOOLVOUCH_TOKEN=(\S+)/.exec(stdout)?.[1];
    const run = (...words) => org.run(words, { env: token ? { TOOLVOUCH_TOKEN: token } : {} });
    return { stdout, run };
  }
  return { org, digest, bundle, restoreWith };
}

async function audited(t, run, ...patterns) {
  await expect(t, run('export', '--format', 'evidence', '--out', 'after.zip'), 0);
  await expect(t, run('audit', 'after.zip'), 0, ...patterns);
}

await t.test("a backup and a monitor's folder go on with the same log", async (t) => {
  const { org, digest, restoreWith } = await beforeTheLoss(t);
  t.notMatch(readFileSync(join(org.folder, 'backup'), 'latin1'), /PRIVATE KEY|log_keys/);
  await expect(t, org.run(['monitor', '--dir', 'copy', '--once']), 0);
  const { stdout, run } = await restoreWith('backup', '--catch-up', 'copy', '--complete');
  t.match(stdout, /The log goes on/);
  await expect(t, run('verify', 'kept', digest), 0);
  await expect(t, run('verify', 'revoked', digest), 1, /revoked/);
  await org.revoke('kept');
  await expect(t, run('monitor', '--dir', 'copy', '--once'), 0);
});

await t.test('a backup alone, several policies and a log key behind, revives no approval', async (t) => {
  const { org, digest, bundle, restoreWith } = await beforeTheLoss(t);
  const key = await org.api.createLogKey();
  await org.publish(({ log }) => ({ log: { ...log, key } }));
  await org.publish(() => ({}));
  await expect(t, org.run(['policy', 'show']), 0, /version 3/);
  const { stdout, run } = await restoreWith('backup');
  t.match(stdout, /read-only/);
  const agent = await org.member('agent');
  await expect(t, agent.run(['verify', 'revoked', digest]), 3, /no fresh status/);
  await expect(t, run('policy', 'renew', '--yes'), 3, /read-only/);
  await expect(t, run('policy', 'new-log', '--yes'), 0, /kept only.*size 3/, /Published policy 4/);
  await t.rejects(org.api.submit(bundle), { code: 'invalid', message: /under the previous log/ });
  await expect(t, agent.run(['verify', 'revoked', digest]), 1, /unapproved/);
  t.equal((await org.api.requests()).items.length, 2, 'both wait for review');
  await org.approve('kept', digest);
  await expect(t, agent.run(['verify', 'kept', digest]), 0);
  await audited(t, run);
});

await t.test('a complete export alone keeps the approvals, under a new log key', async (t) => {
  const { org, digest, restoreWith } = await beforeTheLoss(t);
  await expect(t, org.run(['export', '--format', 'evidence', '--out', 'copy.zip']), 0);
  const { stdout, run } = await restoreWith('--catch-up', 'copy.zip', '--complete');
  t.match(stdout, /lacks the log's key/);
  await expect(t, run('policy', 'new-log', '--yes'), 0, /carried revocation of revoked/);
  await expect(t, run('verify', 'kept', digest), 0);
  await expect(t, run('verify', 'revoked', digest), 1, /revoked/);
  await audited(t, run);
});

await t.test('with nothing left, the same root keys found a registry again', async (t) => {
  const { org, digest, restoreWith } = await beforeTheLoss(t);
  await expect(t, org.machine('empty').run(['restore', '--from-scratch']), 2, /only trust.json can vouch/);
  const { run } = await restoreWith('--from-scratch');
  await expect(t, run('policy', 'new-log', '--yes'), 0, /kept nothing/, /Published policy 2/);
  await expect(t, run('verify', 'kept', digest), 1, /unapproved/);
  await audited(t, run);
});

await t.test('wrong usage changes nothing, and a move keeps the log', async (t) => {
  const org = await organisation(t);
  for (const [args, message, env] of [
    [['restore'], /Give a backup/],
    [['restore', 'file', '--complete'], /speaks of a copy/],
    [['restore', '--from-scratch'], /already a registry/],
    [['restore', 'missing', '--data', 'new'], /Cannot read missing/],
    [['backup', 'file'], /at least 12/, { TOOLVOUCH_PASSPHRASE: 'short' }],
    [['backup', 'file', '--data', 'nothing'], /no registry/],
    [['restore', 'file', '--data', 'postgres://user:secret@127.0.0.1/name'], /folder is not a URL/],
    [['move', '--to', 'postgress://user:secret@host/name'], /must begin with postgres/],
  ]) {
    await expect(t, org.run(args, { env }), 2, message);
  }
  await expect(t, org.run(['move', '--to', 'new']), 0, /same log/);
  await expect(t, org.run(['serve', '--port', '0']), 3, /has moved/);
});
