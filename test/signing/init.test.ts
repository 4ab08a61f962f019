import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { registryOf } from '../../src/client/api/from-home.js';
import { Home } from '../../src/client/home.js';
import { cleanEnvironment, CLI, ROOT, scratch, toolvouch, until } from '../support/cli.js';
import { PASSPHRASE, snapshotWith } from '../support/organisation.js';
import { expectRun } from '../support/transcript.js';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Runs until `ready` is printed. `stop` ends it and gives its exit code. */
async function background(t, args, env, ready) {
  const child = spawn(process.execPath, args, {
    env: { ...cleanEnvironment(), ...env },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(child, 'close');
  const stop = async () => (child.kill(), (await closed)[0]);
  t.teardown(stop);
  let stdout = '';
  child.stdout.on('data', (text) => (stdout += text));
  await until(() => ready.test(stdout) || child.exitCode !== null, 'the registry');
  return { stdout, stop };
}

t.test('after init, serve and approve need no more set-up', async (t) => {
  const folder = scratch(t);
  const env = { TOOLVOUCH_HOME: join(folder, 'home') };
  const data = join(folder, 'data');
  const url = `http://127.0.0.1:${await freePort()}`;
  const created = await toolvouch(['init', '--data', data, '--url', url, '--name', 'founder'], { env });
  expectRun(t, created, 0, /Root fingerprint +sha256:[0-9a-f]{64}/, /shown once/);
  const [, passphrase] = /TOOLVOUCH_PASSPHRASE=(\w{32})/.exec(created.stdout);

  const home = new Home(env);
  const secrets = [home.tokenFile, join(home.keysFolder, 'root.key'), join(home.keysFolder, 'approver.key')];
  for (const file of secrets) t.equal(statSync(file).mode & 0o777, 0o600, file);
  const stored = readdirSync(data)
    .map((name) => readFileSync(join(data, name), 'latin1'))
    .join();
  t.notOk(stored.includes(home.token()) || stored.includes(passphrase), 'the registry holds neither secret');

  const before = secrets.map((file) => readFileSync(file, 'utf8'));
  expectRun(t, await toolvouch(['init'], { env }), 2, /never replaces an organisation/);
  t.same(
    secrets.map((file) => readFileSync(file, 'utf8')),
    before,
  );
  const elsewhere = { TOOLVOUCH_HOME: join(folder, 'other') };
  expectRun(t, await toolvouch(['init', '--data', data], { env: elsewhere }), 2, /already holds a registry/);
  t.notOk(existsSync(elsewhere.TOOLVOUCH_HOME));

  const { stdout, stop } = await background(t, [CLI, 'serve'], env, /listening/);
  t.match(stdout, url);
  const { digest } = await registryOf(home).fileRequest(
    'notes',
    snapshotWith({ search: 'Finds.' }),
    'capture',
  );
  const approve = ['approve', 'notes', digest, '--reason', 'Reviewed', '--yes'];
  expectRun(
    t,
    await toolvouch(approve, { env: { ...env, TOOLVOUCH_PASSPHRASE: passphrase } }),
    0,
    /1 of 1 \(founder\)/,
  );
  await stop();
});

t.test('an init that fails leaves nothing that blocks the next', async (t) => {
  const folder = scratch(t);
  const env = { TOOLVOUCH_HOME: join(folder, 'home'), TOOLVOUCH_PASSPHRASE: PASSPHRASE };
  writeFileSync(join(folder, 'file'), '');
  expectRun(t, await toolvouch(['init', '--url', 'http://registry.example'], { env }), 2, /https/);
  expectRun(t, await toolvouch(['init', '--name', 'two words'], { env }), 2, /--name/);
  t.not((await toolvouch(['init', '--data', join(folder, 'file', 'data')], { env })).code, 0);
  const created = expectRun(t, await toolvouch(['init'], { env }), 0);
  t.notMatch(created.stdout, PASSPHRASE);
});

t.test('the start script creates an organisation once, and serves it', async (t) => {
  const env = { TOOLVOUCH_HOME: join(scratch(t), 'home'), TOOLVOUCH_PASSPHRASE: PASSPHRASE };
  const script = join(ROOT, 'scripts/start.mjs');
  const first = await background(t, [script, '--port', String(await freePort())], env, /toolvouch demo/);
  t.match(first.stdout, /Created the organisation[^]*Registry listening[^]*toolvouch capture/);
  t.equal(await first.stop(), 0);

  const second = await background(t, [script], env, /toolvouch demo/);
  t.notMatch(second.stdout, /Created/);
  expectRun(t, await toolvouch(['policy'], { env }), 0, /version 1/);
  await second.stop();
});
