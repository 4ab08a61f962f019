// A stdio proxy in front of an HTTP server, beside two that check nothing. toolvouch runs under `--refresh 30s`.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { cleanEnvironment, CLI, ROOT, scratch } from '../../../test/support/cli.js';
import { captureAndApprove } from '../../../test/support/listening.js';
import { organisation } from '../../../test/support/organisation.js';
import { lifetime, median, printTable, sideBySide } from '../measure.js';
import { pipeClient } from '../pipe-client.js';

const STARTS = 9;
const CALL = { name: 'tool_0', arguments: {} };

export default async function run(): Promise<void> {
  const suite = lifetime();
  const server = spawn(process.execPath, [join(ROOT, 'scripts/bench/http-server.mjs')]);
  suite.teardown(() => server.kill());
  const url = String(await once(server.stdout, 'data')).trim();
  const org = await organisation(suite);
  await captureAndApprove(org, 'bench', ['--url', url], { terms: { refresh: 30 } });

  // Reading extra CAs would add the same time to every start, and none is needed on loopback.
  const env = {
    ...cleanEnvironment(),
    ...org.env,
    MCP_REMOTE_CONFIG_DIR: scratch(suite),
    NODE_EXTRA_CA_CERTS: undefined,
  };
  const proxies = Object.entries({
    toolvouch: [CLI, 'proxy', 'bench', '--url', url],
    'mcp-remote': [join(ROOT, 'node_modules/mcp-remote/dist/proxy.js'), url, '--allow-http', '--silent'],
    supergateway: [
      join(ROOT, 'node_modules/supergateway/dist/index.js'),
      '--streamableHttp',
      url,
      '--logLevel',
      'none',
    ],
  }).map(([name, args]) => ({ name, args, startMs: [], startMb: [], client: undefined }));

  for (let start = 0; start < STARTS; start++) {
    for (const proxy of proxies) {
      await proxy.client?.close();
      const started = performance.now();
      proxy.client = await pipeClient({ command: process.execPath, args: proxy.args, env });
      await proxy.client.ask('tools/list');
      proxy.startMs.push(performance.now() - started);
      proxy.startMb.push(residentMb(proxy.client.pid));
      expectAnswer(proxy, 'tool_19');
    }
  }
  const calls = Object.fromEntries(
    proxies.map(({ name, client }) => [name, () => client.ask('tools/call', CALL)]),
  );
  const callMs = await sideBySide(calls, { warmUp: 3000, rounds: 40, perRound: 50 });
  for (const proxy of proxies) expectAnswer(proxy, '"done"');

  const rows = proxies.map(({ name, startMs, startMb, client }) => [
    median(startMs),
    median(startMb),
    callMs[name],
    residentMb(client.pid),
  ]);
  const [ours, ...peers] = rows;
  printTable(
    ['Proxy', 'Spawn to first list (ms)', 'Memory then (MB)', 'Per call (ms)', 'Memory at the end (MB)'],
    [
      ...rows.map((row, index) => [proxies[index].name, ...row]),
      [
        'Ratio to the better peer',
        ...ours.map((value, column) => value / Math.min(...peers.map((peer) => peer[column]))),
      ],
      ['Target', 1 / 3, 0.6, 0.5, ''],
    ],
  );
  for (const { client } of proxies) await client.close();
  await suite.end();
}

/** A refusal would be quick too. */
function expectAnswer({ name, client }, text: string): void {
  if (!client.lastAnswer().includes(text)) throw new Error(`${name} answered ${client.lastAnswer()}`);
}

function residentMb(pid: number): number {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' })) / 1024;
}
