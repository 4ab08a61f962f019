// Both packages as users get them. It installs from the package registry, and may compile better-sqlite3 twice.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import t from 'tap';
import { cleanEnvironment, ROOT, scratch, until } from '../support/cli.js';
import { BROWSER, startProtectedServer } from '../support/oauth.js';
import { fileServer, words } from '../support/servers.js';

t.setTimeout(1_200_000);
const folder = scratch(t);
const NATIVE = 'node_modules/better-sqlite3/build';
const run = async (cwd, command, args, env = {}) =>
  (
    await promisify(execFile)(command, args, {
      cwd,
      env: { ...cleanEnvironment(), ...env },
      maxBuffer: 2 ** 26,
    })
  ).stdout;

// A copy of the sources, because packing builds, and other suites run from this checkout's dist.
const source = join(folder, 'source');
for (const file of (await run(ROOT, 'git', ['ls-files', '-co', '--exclude-standard', '-z'])).split('\0'))
  if (file && file !== 'node_modules' && existsSync(join(ROOT, file)))
    cpSync(join(ROOT, file), join(source, file));
await run(source, 'git', ['init', '-q']);
await run(source, 'git', ['add', '.']);
await run(source, 'git', [
  '-c',
  'user.name=test',
  '-c',
  'user.email=test@example.test',
  'commit',
  '-qm',
  'Sources',
]);
symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
await run(source, 'npm', ['run', 'pack:client']);
await run(source, 'npm', ['pack']);
const { version, allowScripts } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

async function install(name, what, ...flags) {
  const project = join(folder, name);
  mkdirSync(project);
  writeFileSync(
    join(project, 'package.json'),
    JSON.stringify({ private: true, type: 'module', allowScripts }),
  );
  await run(project, 'npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...flags, what]);
  const bin = join(project, 'node_modules/.bin/toolvouch');
  const env = {
    HOME: project,
    TOOLVOUCH_HOME: join(project, 'home'),
    TOOLVOUCH_PASSPHRASE: 'a passphrase for tests',
    BROWSER,
  };
  return { project, bin, env, toolvouch: (...args) => run(project, bin, args, env) };
}

async function startRegistry(t, { project, bin, env, toolvouch }) {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const founded = await toolvouch('init', '--url', `http://127.0.0.1:${port}`, '--name', 'first-approver');
  const child = spawn(bin, ['serve', '--port', String(port)], {
    cwd: project,
    env: { ...cleanEnvironment(), ...env },
    stdio: 'ignore',
  });
  t.teardown(() => child.kill() && once(child, 'close'));
  await until(
    () =>
      fetch(`http://127.0.0.1:${port}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    'the registry',
  );
  return { url: `http://127.0.0.1:${port}`, fingerprint: /sha256:\w+/.exec(founded)[0] };
}

/** An application in TypeScript, checked against the installed types and then run: by the library, and by the proxy. */
async function useFrom({ project, bin, env }, library, testing, target) {
  const sdk = join(ROOT, 'node_modules/@modelcontextprotocol/sdk/dist/esm/client');
  writeFileSync(
    join(project, 'app.ts'),
    `import { capture, guard, Refusal, verify, type RefusalCode, type Transport } from '${library}';
    import { MemoryApprovals } from '${testing}';
    const load = (name: string) => import('${sdk}/' + name + '.js');
    const [{ Client }, { StdioClientTransport }] = [await load('index'), await load('stdio')];
    const target = ${JSON.stringify(target)};
    async function call(transport: Transport): Promise<RefusalCode | 'allowed'> {
      const client = new Client({ name: 'app', version: '1' });
      try {
        await client.connect(transport);
        await client.callTool({ name: 'add', arguments: {} });
        return 'allowed';
      } catch (error) {
        return error instanceof Refusal ? error.code : (error as Refusal).data.code;
      } finally {
        await client.close();
      }
    }
    const stdio = (launch: object = target): Transport => new StdioClientTransport({ ...launch, env: process.env, stderr: 'ignore' });
    const proxy = (server: string) => stdio({ command: '${bin}', args: ['proxy', server, '--', target.command, ...target.args] });
    const captured = await capture(target);
    const approvals = new MemoryApprovals().approve(captured);
    // @ts-expect-error The types are in force: a server must be named.
    void (() => guard(stdio(), {}));
    console.log(
      (await verify({ server: 'sums', digest: captured.digest })).approvers.join(),
      await call(guard(stdio(), { server: 'sums' })),
      await call(guard(stdio(), { server: 'other' })),
      await call(proxy('sums')),
      await call(proxy('other')),
      await call(guard(stdio(), { server: 'memory', approvals })),
      await call(guard(stdio(), { server: 'memory', approvals: approvals.revoke() })),
    );`,
  );
  const types = ['--typeRoots', join(ROOT, 'node_modules/@types'), '--types', 'node'];
  await run(project, join(ROOT, 'node_modules/.bin/tsc'), [
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    ...types,
    'app.ts',
  ]);
  return (await run(project, process.execPath, ['app.js'], env)).trim();
}

const EXPECTED = 'first-approver allowed unapproved allowed unapproved allowed revoked';
const { target } = fileServer(t, { tools: [{ name: 'add', inputSchema: { type: 'object' } }] });
const fromGit = await install('from-git', `git+file://${source}`);
const { url, fingerprint } = await startRegistry(t, fromGit);
const { digest } = JSON.parse(await fromGit.toolvouch('capture', 'sums', '--json', ...words(target)));
await fromGit.toolvouch('approve', 'sums', digest, '--reason', 'Reviewed.', '--yes');

t.test('toolvouch from a git URL', async (t) => {
  t.equal(await useFrom(fromGit, 'toolvouch/client', 'toolvouch/testing', target), EXPECTED);
});

t.test('toolvouch from npm pack', async (t) => {
  const packed = await install('packed', join(source, `toolvouch-${version}.tgz`), '--ignore-scripts');
  cpSync(join(fromGit.project, NATIVE), join(packed.project, NATIVE), { recursive: true });
  t.notOk(existsSync(join(packed.project, 'node_modules/toolvouch/dist/client-package')));
  await startRegistry(t, packed);
  await packed.toolvouch('capture', 'sums', ...words(target));
  await packed.toolvouch('approve', 'sums', digest, '--reason', 'Reviewed.', '--yes');
  t.equal(await useFrom(packed, 'toolvouch/client', 'toolvouch/testing', target), EXPECTED);
});

t.test('toolvouch-client', async (t) => {
  const client = await install('client', join(source, `toolvouch-client-${version}.tgz`), '--offline');
  const modules = join(client.project, 'node_modules');
  const files = () => readdirSync(modules, { recursive: true }).map((name) => join(modules, name));
  t.strictSame(
    readdirSync(modules).filter((name) => !name.startsWith('.')),
    ['toolvouch-client'],
  );
  t.strictSame(
    files().filter((path) => /\.(?:node|gyp|wasm)$/.test(path)),
    [],
  );
  t.notOk(JSON.parse(readFileSync(join(modules, 'toolvouch-client/package.json'), 'utf8')).scripts);

  const token = (await fromGit.toolvouch('token', 'create', 'laptop')).trim();
  await client.toolvouch('join', url, '--fingerprint', fingerprint, '--token', token);
  t.equal(await useFrom(client, 'toolvouch-client', 'toolvouch-client/testing', target), EXPECTED);

  writeFileSync(
    join(client.project, 'config.toml'),
    `[mcp_servers.sums]\ncommand = '${target.command}'\nargs = ${JSON.stringify(target.args)}\n`,
  );
  await client.toolvouch('wrap', 'config.toml', '--yes');
  for (const installed of [client, fromGit])
    t.match(await installed.toolvouch('scan', join(client.project, 'config.toml')), /1 guarded, 1 approved/);
  t.match(await client.toolvouch('doctor', 'sums', ...words(target)), /All that it shows is covered/);
  await t.rejects(client.toolvouch('approve'), { code: 2, stderr: /install the toolvouch package/ });

  const answers = {
    initialize: {
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 'tickets', version: '1' },
    },
    'tools/list': { tools: [{ name: 'open', inputSchema: { type: 'object' } }] },
  };
  const remote = await startProtectedServer(t, { answer: ({ method }) => answers[method] });
  const filed = JSON.parse(await fromGit.toolvouch('capture', 'tickets', '--json', '--url', remote.url));
  await fromGit.toolvouch('approve', 'tickets', filed.digest, '--reason', 'Reviewed.', '--yes');
  const editor = new Client({ name: 'editor', version: '1' });
  t.teardown(() => editor.close());
  await editor.connect(
    new StdioClientTransport({
      command: client.bin,
      args: ['proxy', 'tickets', '--url', remote.url],
      env: client.env,
    }),
  );
  t.match(
    [(await editor.listTools()).tools, remote.counts.signIns],
    [[{ name: 'open' }], 2],
    'its proxy signs in',
  );

  // Last, so that it counts what use has added.
  const bytes = files().reduce((sum, path) => sum + Math.ceil(statSync(path).size / 4096) * 4096, 0);
  t.ok(bytes < 3_000_000, `it takes ${bytes} bytes`);
});
