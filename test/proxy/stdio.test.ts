import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import t from 'tap';
import { cleanEnvironment, CLI, toolvouch, until } from '../support/cli.js';
import { startRegistry } from '../support/registry.js';
import { tool } from '../support/scripted.js';
import { captureAndApprove, rawProxy } from '../support/sdk.js';
import { fileServer, words } from '../support/servers.js';

const registry = await startRegistry(t);
const home = registry.home();
const script = { tools: [tool('act'), tool('hidden')], banner: 'Starting… {"not": json' };
const server = fileServer(t, script);
const place = { home, server: 'plain', target: server.target };
await captureAndApprove(registry, 'plain', server.target, { exclude: ['tool:hidden'] });

const act = (proxy, given) => proxy.ask('tools/call', { name: 'act', arguments: given });
const answerOf = async (proxy, what) => JSON.parse((await act(proxy, { do: what })).result.content[0].text);

function isAlive(pid) {
  try {
    process.kill(pid, 0);
    // A container's first process may never reap an orphan.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

t.test('numbers keep their spelling both ways, and no carriage return splits a line', async (t) => {
  const proxy = await rawProxy(t, place);
  const given = '{"do":"echo","n":[12345678901234567890123,1.0,1e999,-0,0.10],"__proto__":{"s":"\\ud800"}}';
  const answer = await proxy.exchange(
    `{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"act","arguments":${given}}}`,
  );
  t.match(answer, `"arguments":${given}`);
  t.match(answer, '"id":9007199254740993,');
});

t.test('a 50 MB result arrives whole', async (t) => {
  const { result } = await act(await rawProxy(t, place), { do: 'large', bytes: 50e6 });
  t.ok(result.content[0].text === 'é"'.repeat(12.5e6));
});

t.test('each member of a batch is checked, and a duplicate key cannot name another tool', async (t) => {
  server.write(script);
  const proxy = await rawProxy(t, place);
  const call = (id, params) => `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{${params}}}`;
  const batch = [
    call(1, '"name":"hidden"'),
    call(2, '"name":"unlisted"'),
    call(3, '"name":"hidden","name":"act"'),
    '7',
  ];
  const answers = JSON.parse(await proxy.exchange(`[${batch}]`));
  t.same(
    answers.map(({ error }) => error?.data?.code ?? error?.code),
    ['excluded', 'unapproved', undefined, -32600],
  );
  t.notMatch(server.lines().join(), /hidden|unlisted/);
});

t.test('a bad line from the client gets an error, and the connection goes on', async (t) => {
  const proxy = await rawProxy(t, place);
  for (const line of ['{"jsonrpc":', '['.repeat(100_000)])
    t.equal(JSON.parse(await proxy.exchange(line)).error.code, -32700);
  t.same(JSON.parse(await proxy.exchange('\uFEFF{"jsonrpc":"2.0","id":2,"method":"ping"}\r')).result, {});
});

t.test("the server gets the user's environment less toolvouch's own variables", async (t) => {
  const proxy = await rawProxy(t, {
    ...place,
    env: { TOOLVOUCH_PASSPHRASE: 'secret', toolvouch_other: 'secret', KEPT: 'yes' },
  });
  const environment = await answerOf(proxy, 'environment');
  t.equal(environment.KEPT, 'yes');
  t.same(
    Object.keys(environment).filter((name) => /^toolvouch_/i.test(name)),
    [],
  );
});

t.test('a line with no end is refused, and a server that exits takes the proxy with it', async (t) => {
  for (const [what, code] of [
    ['endless', 'invalid'],
    ['exit', 'unreachable'],
  ]) {
    const proxy = await rawProxy(t, place);
    t.equal((await act(proxy, { do: what })).error.data.code, code);
    t.equal(await proxy.exited, 3);
  }
});

t.test('a launch that no approval names is not started', async (t) => {
  server.write(script);
  const proxy = await rawProxy(t, {
    ...place,
    target: { ...server.target, args: [...server.target.args, '--more'] },
  });
  t.equal((await act(proxy)).error.data.code, 'changed');
  t.match(proxy.stderr(), /Refused by toolvouch \(changed\)/);
  t.same(server.lines(), []);
});

t.test('requests that are piped in are answered before the proxy ends', async (t) => {
  const input =
    '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}\n{"jsonrpc":"2.0","id":2,"method":"tools/list"}';
  const { code, stdout } = await toolvouch(['proxy', 'plain', ...words(server.target)], {
    env: home.env,
    input,
  });
  t.equal(code, 0);
  t.same(JSON.parse(stdout.trim().split('\n').at(-1)).result.tools, [tool('act')]);
});

t.test("the server's whole tree ends with the proxy, even children that ignore SIGTERM", async (t) => {
  const endings = {
    EOF: (child) => child.stdin.end(),
    SIGTERM: (child) => child.kill('SIGTERM'),
    SIGKILL: (child) => child.kill('SIGKILL'),
  };
  for (const [how, end] of Object.entries(endings)) {
    // After SIGKILL nothing is left that could trace a child outside the process group.
    server.write({ ...script, helpers: how === 'SIGKILL' ? [false] : [false, true] });
    const proxy = await rawProxy(t, place);
    const pids = await answerOf(proxy, 'pids');
    t.ok(pids.every(isAlive));
    end(proxy.child);
    await t.resolves(
      until(() => !pids.some(isAlive)),
      how,
    );
  }
});

t.test("the tree ends when the proxy's parent dies while the pipe stays open", async (t) => {
  server.write({ ...script, helpers: [false] });
  const starter =
    "require('node:child_process').spawn(process.execPath, process.argv.slice(1), { stdio: [3, 1, 2] })";
  const parent = spawn(process.execPath, ['-e', starter, CLI, 'proxy', 'plain', ...words(server.target)], {
    env: { ...cleanEnvironment(), ...home.env },
    stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
  });
  t.teardown(() => parent.stdio[3].destroy());
  let output = '';
  parent.stdout.on('data', (text) => (output += text));
  parent.stdio[3].write(
    '{"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}\n{"id":1,"method":"tools/call","params":{"name":"act","arguments":{"do":"pids"}}}\n',
  );
  const pids = JSON.parse(await until(() => /\[\d+,\d+\]/.exec(output)?.[0]));
  parent.kill('SIGKILL');
  await t.resolves(until(() => !pids.some(isAlive)));
});

t.test('wrong usage is named, and exits with 2', async (t) => {
  const cases = [
    [['plain'], /either with `--url URL` or/],
    [['plain', '--url', 'ftp://server.test'], /must start with https/],
    [['plain', '--url', 'https://server.test', '--bearer-env', 'TOOLVOUCH_TOKEN'], /never sent to a server/],
    [
      ['plain', '--url', 'https://server.test', '--header-env', 'X-Key=UNSET_VARIABLE'],
      /UNSET_VARIABLE is not set/,
    ],
    [['plain', '--header', 'A: b', '--', 'server'], /go with --url/],
    [['no spaces', '--', 'server'], /name/],
  ];
  for (const [args, message] of cases)
    t.match(await toolvouch(['proxy', ...args], { env: home.env }), { code: 2, stderr: message });
});
