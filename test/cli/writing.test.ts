import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { rootFingerprint } from '../../src/trust/trust-file.js';
import { organisation, snapshotWith } from '../support/organisation.js';
import { expectRun } from '../support/transcript.js';

t.test('a command that cannot write names the place, the cause and the next step', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  await org.approve('notes', digest);
  const courier = await org.member('courier', 'approver');
  writeFileSync(join(org.folder, 'file'), '');
  const explained = /^toolvouch: Cannot write \S*file\S*: a file stands .* Name another place/m;

  for (const line of [
    `bundle notes ${digest} --out file`,
    `approve notes ${digest} --reason Read --yes --out file/in`,
    'status notes --out file/in',
    'export --format csv --out file/in',
    'key create --out file/in',
    'policy edit file/in',
    'monitor --once --dir file/in',
  ])
    expectRun(t, await org.run(line.split(' ')), 2, explained);
  expectRun(t, await courier.run(['policy', 'renew', '--out', 'file/in']), 2, explained);

  expectRun(t, await org.run(['backup', 'backup']), 0);
  expectRun(t, await org.run(['restore', 'backup', '--data', 'file/in']), 2, explained);
  for (const source of [['absent'], ['--catch-up', 'absent']])
    t.notMatch((await org.run(['restore', ...source, '--data', 'new'])).stderr, 'Cannot write');
  expectRun(t, await org.run(['move', '--to', 'file/in']), 2, explained);

  writeFileSync(join(org.folder, 'mcp.json'), '{"mcpServers":{"notes":{"command":"notes"}}}');
  writeFileSync(join(org.home.folder, 'backups'), '');
  expectRun(t, await org.run(['wrap', 'mcp.json', '--yes']), 2, /Cannot write \S*backups\S*: a file stands/);

  const newcomer = org.machine('newcomer');
  expectRun(t, await newcomer.run(['init', '--data', 'file/in']), 2, explained);
  t.notOk(existsSync(newcomer.home.trustFile), 'init leaves nothing behind');
  expectRun(t, await org.run(['demo'], { env: { TMPDIR: join(org.folder, 'file') } }), 2, explained);

  mkdirSync(newcomer.home.tokenFile, { recursive: true });
  const words = ['join', org.url, '--fingerprint', rootFingerprint(org.home.trust().roots)];
  expectRun(t, await newcomer.run(words, { input: org.home.token() }), 2, /token: it is a folder/);
  expectRun(t, await org.run(['policy', 'edit', 'absent/in']), 2, /its folder does not exist/);
});

t.test('a disk that fills up halfway is named', { skip: !existsSync('/dev/full') }, async (t) => {
  const org = await organisation(t);
  for (const line of ['export --format csv --out /dev/full', 'status notes --out /dev/full'])
    expectRun(t, await org.run(line.split(' ')), 2, /Cannot write \/dev\/full: the disk is full.* Free some/);
});
