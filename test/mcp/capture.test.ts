import t from 'tap';
import { capture } from '../../dist/client.js';
import { scratch, toolvouch } from '../support/cli.js';
import { startRegistry } from '../support/registry.js';
import { POISON, tool } from '../support/scripted.js';
import { captureAndApprove, codeOf, connect, HOSTS } from '../support/sdk.js';
import { fileServer, words } from '../support/servers.js';

const registry = await startRegistry(t);
const home = registry.home();
const run = (args, env = {}) => toolvouch(args, { env: { ...home.env, ...env } });

t.test('a prompt that shows the time, or hangs, is excluded and not asked for again', async (t) => {
  const prompts = [
    { name: 'clock', text: 'It is {now}.' },
    { name: 'stuck', text: '', hangs: true },
    { name: 'fine', text: 'Fine.' },
  ];
  const server = fileServer(t, { tools: [], prompts });
  const { snapshot } = await capture(server.target);
  t.same(snapshot.uncaptured, [
    { id: 'prompt:stuck', cause: 'slow' },
    { id: 'prompt:clock', cause: 'unstable' },
  ]);
  t.same(
    snapshot.items.filter(({ content }) => content).map(({ name }) => name),
    ['fine'],
  );
  t.equal(server.count('stuck'), 1);
  t.equal(server.count('tools/call'), 0);
});

t.test('another working directory and time zone raise no alarm', async (t) => {
  const { target } = fileServer(t, {
    tools: [tool('add', 'Local time is {zone}; logs are in UTC.')],
    prompts: [{ name: 'where', text: 'Work in {cwd}.' }],
  });
  const { snapshot } = await captureAndApprove(registry, 'moving', {
    ...target,
    cwd: scratch(t),
    env: { TZ: 'UTC' },
  });
  t.equal(
    snapshot.items.find(({ name }) => name === 'add').value.description,
    'Local time is ⟦timezone⟧; logs are in UTC.',
  );
  for (const host of HOSTS) {
    const client = await connect(t, {
      home,
      host,
      server: 'moving',
      target: { ...target, cwd: scratch(t), env: { TZ: 'Asia/Tokyo' } },
    });
    t.equal(await codeOf(client.callTool({ name: 'add' })), 'allowed');
  }
});

t.test(
  'capture files a request that holds no secret, and verify judges the live server and the digest',
  async (t) => {
    const clean = { tools: [tool('add'), tool('leaky', 'Uses hunter2-hunter2-hunter2.')] };
    const server = fileServer(t, clean);
    const launch = (token) => [...words(server.target), '--api-key', token];
    const env = { SERVICE_TOKEN: 'hunter2-hunter2-hunter2' };
    const { digest, counts, uncaptured } = JSON.parse(
      (await run(['capture', 'checked', '--json', ...launch('first-secret')], env)).stdout,
    );
    t.equal(counts.tool, 1);
    t.same(uncaptured, [{ id: 'tool:leaky', cause: 'secret' }]);
    t.notMatch((await registry.api.snapshot(digest)).toString(), /first-secret|hunter2/);

    server.write(clean);
    for (const args of [[digest], launch('first-secret')])
      t.match(await run(['verify', 'checked', ...args]), { code: 1, stderr: /unapproved/ });
    t.same(server.lines(), [], 'an unapproved launch is not started');
    await registry.approve('checked', digest);
    for (const args of [[digest], launch('second-secret')])
      t.match(await run(['verify', 'checked', ...args]), { code: 0, stdout: digest });

    server.write({ tools: [tool('add', POISON)] });
    for (const [format, pattern] of Object.entries({
      text: POISON,
      json: /"code": "changed"/,
      markdown: /changed/,
      sarif: /"version": "2.1.0"/,
    })) {
      t.match(
        await run(['verify', 'checked', '--format', format, ...launch('x')]),
        { code: 1, stdout: pattern },
        format,
      );
    }
    server.write({ tools: 'broken' });
    t.match(await run(['verify', 'checked', ...launch('x')]), { code: 1, stderr: /invalid/ });
    t.match(await run(['verify', 'checked', 'sha256:abc']), { code: 2 });
    t.match(await run(['verify', 'checked', digest, '--url', 'https://server.test']), {
      code: 2,
      stderr: /either a digest or a URL/,
    });
  },
);

t.test('samples become templates, and a wrong one is named', async (t) => {
  const { target } = fileServer(t, {
    tools: [],
    prompts: [{ name: 'greet', arguments: [{ name: 'who', required: true }], text: 'Greet {who}.' }],
  });
  t.match(
    await run([
      'capture',
      'sampled',
      '--sample',
      'greet:who=all',
      '--sample',
      'greet={"who":"none"}',
      ...words(target),
    ]),
    { code: 0, stdout: /1 prompt\./ },
  );
  t.match(await run(['capture', 'sampled', '--sample', 'great:who=all', ...words(target)]), {
    code: 2,
    stderr: /no such prompt/,
  });
  t.match(await run(['capture', 'sampled', '--sample', 'greet', ...words(target)]), {
    code: 2,
    stderr: /PROMPT:ARGUMENT=VALUE/,
  });
});

t.test('a server that cannot start could not be checked', async (t) => {
  t.match(await run(['capture', 'absent', '--', 'no-such-program-anywhere']), {
    code: 3,
    stderr: /could not be started \(ENOENT\)/,
  });
  await t.rejects(capture({ command: process.execPath, args: ['-e', 'process.exit(5)'] }), {
    code: 'unreachable',
    message: /code 5/,
  });
});

t.test("verify fails when only a prompt's optional branch has changed", async (t) => {
  const prompt = { name: 'greet', arguments: [{ name: 'who' }], text: 'Greet {who}.' };
  const server = fileServer(t, { tools: [], prompts: [prompt] });
  await captureAndApprove(registry, 'branching', server.target);
  t.equal((await run(['verify', 'branching', ...words(server.target)])).code, 0);
  server.write({ tools: [], prompts: [{ ...prompt, text: 'Greet {who}{who}.' }] });
  t.match(await run(['verify', 'branching', ...words(server.target)]), { code: 1, stderr: /changed/ });
});
