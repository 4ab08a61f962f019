// The prompts, in a real pseudo-terminal from util-linux's `script`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import t from 'tap';
import { shellWord } from '../../src/cli/signing/wording.js';
import { readKeyFile, unlockKey } from '../../src/signing/key-file.js';
import { keyPath } from '../../src/signing/keyring.js';
import { cleanEnvironment, CLI, until } from '../support/cli.js';
import { organisation, PASSPHRASE, snapshotWith } from '../support/organisation.js';

/** Each answer is typed once its question has appeared. */
async function inTerminal({ home }, args, answers) {
  const command = `stty cols 200 rows 50; ${[process.execPath, CLI, ...args].map(shellWord).join(' ')}`;
  const env = { ...cleanEnvironment(), TOOLVOUCH_HOME: home.folder };
  const child = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], { env });
  const closed = once(child, 'close');
  let screen = '';
  child.stdout.on('data', (text) => (screen += text));
  for (const [question, keys] of answers) {
    await until(() => screen.includes(question), question);
    child.stdin.write(keys);
  }
  const [code] = await closed;
  return { code, screen };
}

t.test('approve asks first, takes Enter for no, and hides the passphrase', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith({ search: 'Finds notes.' }));
  const words = ['approve', 'notes', digest.slice(7, 19), '--reason', 'Reviewed'];
  for (const keys of ['\r', '\u0003']) {
    t.equal((await inTerminal(org, words, [['Sign this approval', keys]])).code, 1);
  }
  t.same((await org.status('notes')).approvals, []);

  const { code, screen } = await inTerminal(org, words, [
    ['Sign this approval', 'y'],
    ['Passphrase for', `${PASSPHRASE}\r`],
  ]);
  t.equal(code, 0);
  t.match(
    screen,
    new RegExp(`Finds notes[^]*${digest}[^]*Sign this approval as first-approver[^]*Approved notes`),
  );
  t.notMatch(screen, PASSPHRASE);
});

t.test('a new passphrase is typed twice', async (t) => {
  const machine = (await organisation(t)).machine('newcomer');
  const create = (again) =>
    inTerminal(
      machine,
      ['key', 'create'],
      [
        ['Choose a passphrase', `${PASSPHRASE}\r`],
        ['again', `${again}\r`],
      ],
    );
  t.match(await create('something else'), { code: 2, screen: /passphrases differ/ });
  t.equal((await create(PASSPHRASE)).code, 0);
  await t.resolves(unlockKey(readKeyFile(keyPath(machine.home, 'approver')), PASSPHRASE));
});
