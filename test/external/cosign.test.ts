// Stock cosign, on PATH. Its home is empty and its proxy is a trap, so a pass shows that it needed no network.
import { execFile } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { identity, startFulcio, withIdentity } from '../support/fulcio.js';
import { organisation, snapshotWith } from '../support/organisation.js';
import { expectRun } from '../support/transcript.js';

let connections = 0;
const trap = createServer((socket) => (connections++, socket.destroy())).listen(0, '127.0.0.1');
await once(trap, 'listening');
t.teardown(() => trap.close());

function cosign(org, args) {
  const proxy = `http://127.0.0.1:${trap.address().port}`;
  const env = {
    PATH: process.env.PATH,
    HOME: org.folder,
    COSIGN_PASSWORD: 'for tests',
    HTTPS_PROXY: proxy,
    HTTP_PROXY: proxy,
  };
  return new Promise((resolve, reject) =>
    execFile('cosign', args, { cwd: org.folder, env }, (error, stdout, stderr) =>
      error?.code === 'ENOENT' ? reject(error) : resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

/** Runs `bundle`, and gives the arguments of each cosign command that it prints. */
async function bundled(org, digest) {
  const { stdout } = await org.run(['bundle', 'notes', digest, '--out', 'files']);
  return [...stdout.matchAll(/^ {2}cosign (.*)/gm)].map(([, line]) => line.split(' '));
}

t.test('cosign verifies each approval of a quorum, and rejects an edited snapshot or entry', async (t) => {
  const org = await organisation(t);
  const second = await org.addApprover('second-approver', { quorum: 2 });
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  for (const approver of [org, second])
    await approver.run(['approve', 'notes', digest, '--reason', 'Reviewed', '--yes']);
  await org.run(['policy', 'rotate-log-key', '--yes']);
  const commands = await bundled(org, digest);
  t.equal(commands.length, 2);
  for (const command of commands) {
    t.notMatch(command.join(' '), /insecure/);
    expectRun(t, await cosign(org, command), 0, /Verified OK/);
  }
  const [command] = commands;
  t.not(
    (
      await cosign(
        org,
        command.map((word) => word.replace('approver.pub', 'approver-2.pub')),
      )
    ).code,
    0,
    'another key',
  );

  const bundle = join(org.folder, 'files/approval.sigstore.json');
  const original = readFileSync(bundle, 'utf8');
  writeFileSync(bundle, original.replace(/("integratedTime": ")\d+/, '$11700000000'));
  t.not((await cosign(org, command)).code, 0, 'a backdated entry');
  writeFileSync(bundle, original);
  appendFileSync(join(org.folder, 'files/snapshot.json'), ' ');
  expectRun(t, await cosign(org, command), 1, /digest/);
});

t.test('cosign signs as an outside signer', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  await cosign(org, ['generate-key-pair']);
  const signOutside = async (...words) => {
    const { stdout } = await org.run([
      ...words,
      '--reason',
      'Reviewed <by> "us" & café',
      '--out',
      'outside',
      '--yes',
    ]);
    const command = /^ {2}cosign (.*)/m.exec(stdout)[1].replace('KEY', 'cosign.key').split(' ');
    expectRun(t, await cosign(org, command), 0);
    return () => org.run(/toolvouch (submit .*)/.exec(stdout)[1].split(' '));
  };
  const submit = await signOutside('approve', 'notes', digest);
  expectRun(t, await submit(), 1, /not an approver/);
  expectRun(t, await org.run(['policy', 'add-approver', 'hardware-key', 'cosign.pub', '--yes']), 0);
  expectRun(t, await submit(), 0, /1 of 1 \(hardware-key\)\. Log entry 2/);
  expectRun(t, await submit(), 0, /Log entry 2/);
  expectRun(t, await org.run(['verify', 'notes', digest]), 0);
  expectRun(t, await cosign(org, (await bundled(org, digest))[0]), 0, /Verified OK/);
  expectRun(t, await (await signOutside('revoke', 'notes'))(), 0, /Revoked notes/);
  expectRun(t, await cosign(org, (await bundled(org, digest))[0]), 0, /Verified OK/);
});

t.test('cosign signs and verifies with an RSA key', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  writeFileSync(join(org.folder, 'private.pem'), privateKey.export({ type: 'pkcs8', format: 'pem' }));
  await cosign(org, ['import-key-pair', '--key', 'private.pem']);
  await org.run(['policy', 'add-approver', 'outside', 'import-cosign.pub', '--yes']);
  const { stdout } = await org.run([
    'approve',
    'notes',
    digest,
    '--reason',
    'Reviewed',
    '--out',
    'outside',
    '--yes',
  ]);
  expectRun(
    t,
    await cosign(org, /^ {2}cosign (.*)/m.exec(stdout)[1].replace('KEY', 'import-cosign.key').split(' ')),
    0,
  );
  expectRun(t, await org.run(['submit', 'outside/signed.sigstore.json']), 0, /Approved/);
  expectRun(t, await cosign(org, (await bundled(org, digest))[0]), 0, /Verified OK/);
});

t.test('cosign verifies a keyless approval by its identity', async (t) => {
  const org = await organisation(t);
  const subject = 'https://ci.example/review.yml';
  await org.publish(withIdentity((await startFulcio(t)).keyless, 'pipeline', subject));
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  await org.run(['approve', 'notes', digest, '--reason', 'Reviewed', '--keyless', '--yes'], {
    env: identity(subject),
  });
  const [command] = await bundled(org, digest);
  expectRun(t, await cosign(org, command), 0, /Verified OK/);
  t.not(
    (
      await cosign(
        org,
        command.map((word) => word.replace(subject, `${subject}x`)),
      )
    ).code,
    0,
  );
});

t.test('cosign reached for no network', async (t) => {
  t.equal(connections, 0);
});
