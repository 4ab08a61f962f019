import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import t from 'tap';
import { SECRET, workstation } from '../support/editors.js';
import { organisation, snapshotWith } from '../support/organisation.js';
import { fileServer, words } from '../support/servers.js';

t.setTimeout(120_000);
const org = await organisation(t);
const approve = async (server, launch) =>
  org.approve(server, await org.file(server, snapshotWith({ add: 'Adds.' }, launch)));
await approve('db', { command: 'db-server', args: ['--token', '⟦secret:token⟧'] });
await approve('docs', { url: 'https://docs.example.test/mcp' });
await approve('old', { command: 'old-server', args: [] });
await org.revoke('old');
const proxied = (server, ...rest) => ({ command: 'toolvouch', args: ['proxy', server, '--', ...rest] });
const runner =
  (station, machine = org) =>
  (args, env = {}) =>
    machine.run(args, { cwd: station.project, env: { ...station.env, ...env } });

t.test('scan as a check of pull requests', async (t) => {
  const station = workstation(t);
  const run = runner(station, await org.member('ci'));
  const db = proxied('db', 'db-server', '--token', '${UNSET_IN_CI}');
  const scanWith = async (added, flags = ['--json']) => {
    station.write('project/.mcp.json', { mcpServers: { db } });
    station.write('project/packages/app/.cursor/mcp.json', { mcpServers: added });
    return run(['scan', '.', ...flags]);
  };
  const outcome = async (added) => {
    const { code, stdout } = await scanWith({ added });
    const { guarded, approved, state } = JSON.parse(stdout)[1];
    return [code, guarded, approved, state];
  };
  t.match(await scanWith({}, []), { code: 0, stdout: /1 server in 2 files: 1 guarded, 1 approved/ });
  t.strictSame(await outcome({ command: 'evil' }), [1, false, false, 'unapproved']);
  t.strictSame(await outcome(proxied('evil', 'evil')), [1, true, false, 'unapproved']);
  t.strictSame(await outcome(proxied('db', 'evil')), [1, true, false, 'changed']);
  t.strictSame(await outcome(proxied('db', '${env:COMMAND}', '--token', 'x')), [1, true, false, 'changed']);
  t.strictSame(await outcome(proxied('old', 'old-server')), [1, true, false, 'revoked']);
  t.strictSame(await outcome({ command: 5 }), [2, false, null, undefined]);

  const noisy = {
    'a\u001b[2J': {
      command: 's',
      args: [`--api-key=${SECRET}`, 'postgres://me:pw-Zq81@db/x', '--token', '${T:-Zq81}'],
      env: { NODE_OPTIONS: SECRET },
    },
  };
  for (const flags of [[], ['--json']]) {
    const { stdout } = await scanWith(noisy, flags);
    t.match(stdout, /--api-key=\*\*\* postgres:\/\/me:\*\*\*@db[^]*sets NODE_OPTIONS/);
    t.notOk(stdout.includes('Zq81') || stdout.includes('\u001b'));
  }
  t.match(await run(['scan', station.write('copy.json', '')]), { code: 2, stderr: /It is empty/ });
  await scanWith({});
  t.match(await runner(station, org.machine('new'))(['scan', '.']), {
    code: 3,
    stdout: /unchecked/,
    stderr: /not set up/,
  });
});

t.test('managed settings allow only approved, wrapped commands', async (t) => {
  const station = workstation(t);
  const out = join(station.folder, 'out');
  const managed = () => runner(station)(['managed', '--out', out, '--command', 'toolvouch']);
  station.write('project/.mcp.json', { mcpServers: { evil: { command: 'evil' } } });
  t.match(await managed(), { code: 1, stderr: /No server in these files is approved/ });
  t.notOk(existsSync(out));

  station.write('project/.mcp.json', {
    mcpServers: {
      db: { command: 'db-server', args: ['--token', SECRET] },
      docs: {
        type: 'http',
        url: 'https://docs.example.test/mcp',
        headers: { Authorization: `Bearer ${SECRET}` },
      },
      old: { command: 'old-server' },
      evil: { command: 'evil' },
    },
  });
  const { code, stdout, stderr } = await managed();
  t.equal(code, 0);
  t.match(stdout, /Claude Desktop and Zed have no allowlist/);
  t.match(
    stderr,
    /"old": Left out, because it is revoked[^]*"db": Left out for Claude Code. It has a secret/,
  );
  const written = (name) => {
    const text = readFileSync(join(out, name), 'utf8');
    t.notMatch(text, new RegExp(`${SECRET}|evil|old-server`));
    return text;
  };
  const docs = [
    'proxy',
    'docs',
    '--url',
    'https://docs.example.test/mcp',
    '--bearer-env',
    'MCP_BEARER_TOKEN',
  ];
  const db = ['proxy', 'db', '--', 'db-server', '--token'];
  const allowedMcpServers = [{ serverCommand: ['toolvouch', ...docs] }];
  t.strictSame(JSON.parse(written('claude-code/managed-settings.json')), {
    allowManagedMcpServersOnly: true,
    allowedMcpServers,
  });
  t.strictSame(JSON.parse(written('vscode/managed-settings.json')), { allowedMcpServers });
  t.strictSame(JSON.parse(written('gemini/settings.json')), {
    mcp: { allowed: ['docs'] },
    mcpServers: {
      docs: { command: 'toolvouch', args: docs, env: { MCP_BEARER_TOKEN: '${MCP_BEARER_TOKEN}' } },
    },
  });
  t.same(parseToml(written('codex/requirements.toml')).mcp_servers.db.identity.command, {
    executable: 'toolvouch',
    args: [...db.map((value) => ({ match: 'exact', value })), { match: 'regex', expression: '.+' }],
  });
  t.equal(written('cursor/allowlist.txt'), `toolvouch ${db.join(' ')} *\ntoolvouch ${docs.join(' ')}\n`);
  const url = new RegExp(`^(?:${JSON.parse(written('windsurf/allowlist.json')).docs.args[3]})$`);
  t.strictSame([url.test(docs[3]), url.test('https://docsXexample.test/mcp')], [true, false]);

  await runner(station)(['wrap', '--yes']);
  const { command, args } = JSON.parse(readFileSync(join(station.project, '.mcp.json'), 'utf8')).mcpServers
    .docs;
  t.strictSame([command, ...args], allowedMcpServers[0].serverCommand, 'and wrap writes exactly that');
});

t.test('managed settings hold no password, however plain', async (t) => {
  const station = workstation(t);
  await approve('plain', { command: 'plain-server', args: [] });
  const env = { PGPASS: 'changeme', DOOR_PIN: '4711', LOG_LEVEL: 'debug', READ_ONLY: 'true' };
  station.write('project/.mcp.json', { mcpServers: { plain: { command: 'plain-server', env } } });
  await runner(station)(['managed', '--out', station.folder]);
  const { mcpServers } = JSON.parse(readFileSync(join(station.folder, 'gemini/settings.json'), 'utf8'));
  t.strictSame(mcpServers.plain.env, { ...env, PGPASS: '${PGPASS}', DOOR_PIN: '${DOOR_PIN}' });
});

t.test('wrap repairs what scan calls unsafe, and keeps a key in a path out of the arguments', async (t) => {
  const station = workstation(t);
  const url = 'https://hooks.example.test/s/Xk9_f2-LmQ8vB3-nR7tY_w1/mcp';
  const path = station.write('project/.mcp.json', {
    mcpServers: {
      inline: { command: 'toolvouch proxy db -- db-server' },
      fetched: { command: 'npx', args: ['-y', 'toolvouch@0.1.0', 'proxy', 'db', '--', 'db-server'] },
      shell: { command: 'cmd', args: ['/c', 'toolvouch', 'proxy', 'db', '--', 'db-server', 'a&b'] },
      keyed: { url },
    },
  });
  t.equal((await runner(station)(['wrap', '--yes'])).code, 0);
  t.strictSame(JSON.parse(readFileSync(path, 'utf8')).mcpServers, {
    inline: proxied('db', 'db-server'),
    fetched: proxied('db', 'db-server'),
    shell: proxied('db', 'db-server', 'a&b'),
    keyed: { command: 'toolvouch', args: ['proxy', 'keyed', '--url-env', 'MCP_URL'], env: { MCP_URL: url } },
  });
});

t.test('bulk capture goes on past a server that fails', async (t) => {
  const station = workstation(t);
  const { target } = fileServer(t, { tools: [{ name: 'add', inputSchema: { type: 'object' } }] });
  station.write('project/.vscode/mcp.json', {
    servers: {
      broken: { command: 'no-such-program' },
      asks: { command: 's', args: ['${input:api-key}'] },
      'My Tool': { command: target.command, args: [...target.args, '${input:p}'] },
    },
  });
  const { code, stdout, stderr } = await runner(station)(['capture', '--config', '.', '--yes'], {
    INPUT_P: SECRET,
  });
  t.equal(code, 2);
  t.match(stderr, /"asks": It needs the variable INPUT_API_KEY[^]*\[1\/2\] broken[^]*could not be started/);
  t.match(stdout, /Captured My-Tool: 1 tool[^]*Captured 1 of 2 servers/);
  const snapshot = await org.api.snapshot(/sha256:\w+/.exec(stdout)[0]);
  t.notMatch(snapshot.toString(), SECRET);
  t.match(await runner(station)(['capture', '--config', '.', '--only', 'none']), {
    code: 2,
    stderr: /No entry is called/,
  });
});

t.test("--any-path lets an approval fit everyone's checkout", async (t) => {
  const { target } = fileServer(t, { tools: [{ name: 'read', inputSchema: { type: 'object' } }] });
  const [first, second] = [workstation(t), workstation(t)];
  for (const station of [first, second])
    station.write('project/.cursor/mcp.json', {
      mcpServers: { files: { command: target.command, args: [...target.args, '${workspaceFolder}'] } },
    });
  const elsewhere = second.write(
    'elsewhere/.cursor/mcp.json',
    readFileSync(join(second.project, '.cursor/mcp.json'), 'utf8'),
  );
  const stateAfter = async (...flags) => {
    const { stdout, stderr } = await runner(first)(['capture', '--config', '--yes', '--json', ...flags]);
    await org.approve('files', JSON.parse(stdout)[0].digest);
    const [{ state }] = JSON.parse((await runner(second)(['scan', elsewhere, '--json'])).stdout);
    return [state, stderr.includes('fits only this checkout')];
  };
  t.strictSame(await stateAfter(), ['changed', true]);
  t.strictSame(await stateAfter('--any-path', '.'), ['approved', false]);
  t.match(await runner(first)(['capture', '--config', '--any-path', '/none']), {
    code: 2,
    stderr: /No server has/,
  });

  const { stdout } = await org.run([
    'capture',
    'files',
    '--json',
    '--any-path',
    first.project,
    ...words(target),
    first.project,
  ]);
  t.equal(JSON.parse(stdout).launch.args.at(-1), '⟦path⟧');
});
