// Refresh, check and call one tool over stdio. A check's cost is its time less the floor.
import { createMCPClient } from '@ai-sdk/mcp';
import { Experimental_StdioMCPTransport } from '@ai-sdk/mcp/mcp-stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { detectToolDrift, fingerprintTools } from 'ai';
import canonicalize from 'canonicalize';
import { createHash } from 'node:crypto';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { capture, guard } from '../../../dist/client.js';
import { DEFAULT_TERMS } from '../../../src/snapshot/terms.js';
import { cleanEnvironment, CLI, scratch } from '../../../test/support/cli.js';
import { startRegistry } from '../../../test/support/registry.js';
import { EVERYTHING, filesystem, fromFile, generatedTools } from '../../../test/support/servers.js';
import { lifetime, median, printTable, sideBySide } from '../measure.js';
import { pipeClient } from '../pipe-client.js';

const BYTE_PIPE = `const child = require('node:child_process').spawn(process.argv[1], process.argv.slice(2), { stdio: ['pipe', 'pipe', 'ignore'] });
  process.stdin.pipe(child.stdin); child.stdout.pipe(process.stdout);`;

export default async function run(): Promise<void> {
  const suite = lifetime();
  const registry = await startRegistry(suite);
  const folder = scratch(suite);
  const only = new RegExp(process.env.TOOLVOUCH_BENCH_ONLY ?? '');
  const usual = [
    {
      name: 'server-filesystem',
      target: filesystem(folder),
      call: { name: 'list_allowed_directories', arguments: {} },
    },
    {
      name: 'server-everything',
      target: EVERYTHING,
      call: { name: 'echo', arguments: { message: 'hello' } },
    },
    ...recordings(),
  ].filter(({ name }) => only.test(name));
  writeFileSync(join(folder, 'large.json'), JSON.stringify({ tools: generatedTools(1000) }));
  const large = { name: '1,000 tools', target: fromFile(join(folder, 'large.json')), isLarge: true };

  const results = [];
  for (const [index, server] of [...usual, large].entries())
    results.push(await measure(registry, `bench-${index}`, server));
  printTable(
    [
      'Server (ms)',
      'Floor',
      'SDK recipe',
      'Vercel',
      'Library',
      'Proxy',
      'Proxy, SDK client',
      'Byte pipe',
      'Proxy, 30s',
    ],
    results.map((r) => [
      r.name,
      r.floor,
      r.recipe,
      r.vercel,
      r.library,
      r.proxy,
      r.proxyWithSdk,
      r.pipe,
      r.relaxed,
    ]),
  );
  const share = (r, time) => (time - r.floor) / (Math.min(r.recipe, r.vercel) - r.floor);
  const row = (name, target, ratio) => [
    name,
    target,
    median(results.slice(0, -1).map(ratio)),
    ratio(results.at(-1)),
  ];
  printTable(
    ['Ratio', 'Target', `Median of ${usual.length} servers`, '1,000 tools'],
    [
      row("Library's cost to the cheaper peer's", '0.50', (r) => share(r, r.library)),
      row("Proxy's cost to the cheaper peer's", '0.33', (r) => share(r, r.proxy)),
      row("The same, counting an SDK client's own time", '', (r) => share(r, r.proxyWithSdk)),
      row('Proxy under --refresh 30s to a byte pipe', '1.50', (r) => r.relaxed / r.pipe),
    ],
  );
  await suite.end();
}

function recordings() {
  if (!process.env.TOOLVOUCH_TEST_DATA) return [];
  const corpus = join(process.env.TOOLVOUCH_TEST_DATA, 'corpus');
  return readdirSync(corpus)
    .filter((file) => file.endsWith('.json'))
    .map((file) => ({
      name: file.slice(0, -5),
      target: { command: process.execPath, args: [join(corpus, 'replay.mjs'), join(corpus, file)] },
    }));
}

async function measure(registry, server, { name, target, call = undefined, isLarge = false }) {
  const open = lifetime();
  const { bytes, snapshot } = await capture(target);
  for (const [as, refresh] of [
    [server, 'full'],
    [`${server}-30s`, 30],
  ]) {
    await registry.approve(as, await registry.file(as, bytes), { terms: { ...DEFAULT_TERMS, refresh } });
  }
  call ??= {
    name: snapshot.items.find(({ kind, value }) => kind === 'tool' && !value.outputSchema)?.name,
    arguments: {},
  };
  // A recording answers without structured content, which an SDK client rejects for a tool that promises it.
  const isCheckedBySdk = call.name !== undefined;
  call.name ??= snapshot.items.find(({ kind }) => kind === 'tool').name;
  const home = registry.home();
  const proxy = (as) => ({
    command: process.execPath,
    args: [CLI, 'proxy', as, '--', target.command, ...target.args],
    env: { ...cleanEnvironment(), ...home.env },
  });
  const raw = async (launch) => {
    const client = await pipeClient(launch);
    open.teardown(client.close);
    // Notifications at start would be taken for answers.
    await sleep(300);
    return client;
  };
  const sdk = async (transport) => {
    const client = new Client({ name: 'bench', version: '1' });
    await client.connect(transport);
    open.teardown(() => client.close());
    if (!isCheckedBySdk) client.getToolOutputValidator = () => undefined;
    return client;
  };
  const stdio = (launch) => new StdioClientTransport({ ...launch, stderr: 'ignore' });

  const floor = await raw(target);
  const piped = await raw({
    command: process.execPath,
    args: ['-e', BYTE_PIPE, target.command, ...target.args],
  });
  const proxied = await raw(proxy(server));
  const relaxed = await raw(proxy(`${server}-30s`));
  const recipe = await sdk(stdio(target));
  const library = await sdk(guard(stdio(target), { server, home: home.folder }));
  const proxyWithSdk = await sdk(stdio(proxy(server)));
  const vercel = await createMCPClient({
    transport: new Experimental_StdioMCPTransport({ ...target, stderr: 'ignore' }),
  });
  open.teardown(() => vercel.close());

  const hashTools = async () =>
    createHash('sha256')
      .update(canonicalize((await recipe.listTools()).tools))
      .digest('hex');
  const [pinned, baseline] = [await hashTools(), await fingerprintTools(await vercel.tools())];
  const times = await sideBySide(
    {
      floor: async () => {
        await floor.ask('tools/list');
        await floor.ask('tools/call', call);
      },
      recipe: async () => {
        if ((await hashTools()) !== pinned) throw new Error('The SDK recipe saw drift.');
        await recipe.callTool(call);
      },
      vercel: async () => {
        const tools = await vercel.tools();
        if (detectToolDrift(await fingerprintTools(tools), baseline).changed.length > 0)
          throw new Error('Vercel saw drift.');
        await tools[call.name].execute(call.arguments, { toolCallId: '1', messages: [] });
      },
      library: () => library.callTool(call),
      proxy: () => proxied.ask('tools/call', call),
      proxyWithSdk: () => proxyWithSdk.callTool(call),
      pipe: () => piped.ask('tools/call', call),
      relaxed: () => relaxed.ask('tools/call', call),
    },
    // The peers stay compiled from one server to the next, while each proxy is a new process.
    { warmUp: 3000, rounds: 10, perRound: isLarge ? 6 : 20 },
  );
  for (const client of [proxied, relaxed]) {
    if (!client.lastAnswer().includes('"content"'))
      throw new Error(`The proxy did not pass the call: ${client.lastAnswer()}`);
  }
  await open.end();
  return { name, ...times };
}
