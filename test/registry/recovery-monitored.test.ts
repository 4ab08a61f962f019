// A monitor that saw what the registry then lost, and its folder at the next loss.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { organisation, snapshotWith } from '../support/organisation.js';

const MONITOR = ['monitor', '--dir', 'copy', '--once'];

/** After the backup comes a revocation that only the monitor sees. */
async function monitored(t) {
  const org = await organisation(t);
  const env = { TOOLVOUCH_TOKEN: org.home.token() };
  async function expect(args, code, pattern = /^/) {
    const { stdout, stderr, code: actual } = await org.run(args, { env });
    t.equal(actual, code, `${args.join(' ')}: ${stdout}${stderr}`);
    t.match(stdout + stderr, pattern);
    return stdout;
  }
  async function restore(args, pattern = undefined) {
    await org.stop();
    rmSync(org.location.data, { recursive: true });
    const token = /TOOLVOUCH_TOKEN=(\S+)/.exec(await expect(['restore', ...args], 0, pattern))?.[1];
    env.TOOLVOUCH_TOKEN = token ?? env.TOOLVOUCH_TOKEN;
    await org.start();
  }
  const snapshot = snapshotWith({ search: 'Searches.' });
  const file = () =>
    new RegistryClient({ url: org.url, token: env.TOOLVOUCH_TOKEN }).fileRequest(
      'notes',
      snapshot,
      'capture',
    );
  const digest = await org.file('notes', snapshot);
  await org.approve('notes', digest);
  await expect(['verify', 'notes', digest], 0);
  await expect(['backup', 'old'], 0);
  await org.revoke('notes');
  await expect(MONITOR, 0);
  return { org, expect, restore, file };
}

for (const source of ['old', '--from-scratch']) {
  await t.test(`after restore ${source}, the monitor names the lost revocation and goes on`, async (t) => {
    const { org, expect, restore, file } = await monitored(t);
    await restore([source]);
    await expect(['policy', 'new-log', '--yes'], 0);
    await expect(MONITOR, 1, /lost 1 revocation, of notes\. Revoke again/);
    t.match(JSON.parse(readFileSync(join(org.folder, 'copy', 'finding.json'), 'utf8')), {
      kind: 'lost-revocation',
      revocations: [{ server: 'notes', digest: null, index: 2 }],
    });
    await expect(MONITOR, 0, /sound at size 4/);

    await expect(['backup', 'new'], 0);
    await file();
    await expect(['revoke', 'notes', '--reason', 'It was lost.', '--yes'], 0);
    await expect(MONITOR, 0, /sound at size 5/);
    await restore(['new', '--catch-up', 'copy', '--complete'], /The log goes on/);
    await expect(MONITOR, 0, /sound at size 5/);

    await restore(['--catch-up', 'copy', '--complete'], /lacks the log's key/);
    await expect(['policy', 'new-log', '--yes'], 0, /carried revocation of notes/);
    await expect(MONITOR, 0, /sound at size 6/);
    await expect(['export', '--format', 'evidence', '--out', 'after.zip'], 0);
    await expect(['audit', 'after.zip', '--since', 'copy'], 0, /Note: .*lost 1 revocation, of notes/);
    await expect(['move', '--to', 'moved'], 0, /same log/);
  });
}
