import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { cleanEnvironment, CLI, scratch, toolvouch } from '../support/cli.js';
import { DAY, FIRST, startRegistry } from '../support/registry.js';

const r = await startRegistry(t);
const { env } = r.home();
const run = (...args) => toolvouch(args, { env });
const json = async (...args) => JSON.parse((await run(...args, '--json')).stdout);

await t.test('serve prints its URL, logs JSON, and stops on a signal with a stream open', async (t) => {
  const child = spawn(process.execPath, [CLI, 'serve', '--data', r.location.data, '--port', '0'], {
    env: { ...cleanEnvironment(), ...env },
  });
  t.teardown(() => child.kill());
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(String(await once(child.stdout, 'data')));
  const closed = once(child, 'close');
  await t.rejects(new RegistryClient({ url, token: r.token }).watch('a', {}, () => child.kill('SIGTERM')));
  t.same(await closed, [0, null]);
  t.match(
    log
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .at(-1),
    { msg: 'stopping' },
  );
});

await t.test('serve says what is wrong', async (t) => {
  const empty = join(scratch(t), 'nothing');
  const data = ['--data', r.location.data];
  for (const [args, message] of [
    [['--data', empty], /no registry in .*toolvouch init/],
    [data, /port is in use/],
    [[...data, '--port', 'http'], /--port must be/],
    [[...data, '--host', 'registry.invalid'], /plain HTTP/],
    [[...data, '--database', 'postgres:///x'], /not both/],
  ]) {
    t.match(await run('serve', ...args), { code: 2, stderr: message });
  }
  t.notOk(existsSync(empty));
});

await t.test('requests and list', async (t) => {
  t.match(await run('list'), { code: 0, stdout: /^Nothing is approved/ });
  const [approved, waiting] = [await r.file('files', 'one'), await r.file('github', 'two')];
  await r.approve('files', approved, { expiresAt: new Date(Date.now() + 3 * DAY).toISOString() });
  t.match(await json('requests'), { length: 1, 0: { server: 'github', digest: waiting, requester: FIRST } });
  t.match(
    (await run('requests', 'files', '--state', 'any')).stdout,
    new RegExp(`files +${approved} +approved`),
  );
  t.match(await run('list'), {
    stdout: new RegExp(`files +${approved} +${FIRST}`),
    stderr: /1 of these will expire soon/,
  });
  t.same(await json('list', '--expiring', '2d'), []);
});

await t.test('token create, list and revoke', async (t) => {
  const created = await run('token', 'create', 'build', '--expires', '30d');
  t.match(created, { stdout: /^tvt_\S+\n$/, stderr: /toolvouch join http\S+ --fingerprint sha256:/ });
  const agent = { env: r.home(created.stdout).env };
  t.match(await toolvouch(['list'], agent), { code: 3, stderr: /role agent may not/ });
  t.match(await json('token', 'list'), [{ name: FIRST }, { name: 'build', role: 'agent' }]);
  t.match(await run('token', 'revoke', 'nobody'), { code: 2 });
  t.match(await run('token', 'revoke', 'build', '--drop-requests'), { code: 0, stdout: /dropped: 0/ });
  t.match(await toolvouch(['list'], agent), { code: 3, stderr: /was revoked/ });
});

await t.test('whoever holds the database makes an admin token without one', async (t) => {
  const args = ['token', 'create', 'rescue', '--role', 'admin', '--data', r.location.data];
  const { stdout } = await toolvouch(args, { env: { TOOLVOUCH_HOME: scratch(t) } });
  t.match(await new RegistryClient({ url: r.url, token: stdout.trim() }).me(), { role: 'admin' });
});
