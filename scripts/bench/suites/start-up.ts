// What it costs to start: the proxy to a stdio server with a warm cache, and two commands.
import { execFile, execFileSync } from 'node:child_process';
import { promisify } from 'node:util';
import { cleanEnvironment, CLI } from '../../../test/support/cli.js';
import { startRegistry } from '../../../test/support/registry.js';
import { captureAndApprove } from '../../../test/support/sdk.js';
import { fileServer, generatedTools, words } from '../../../test/support/servers.js';
import { lifetime, median, printTable, sideBySide } from '../measure.js';
import { pipeClient } from '../pipe-client.js';

const STARTS = 21;

export default async function run(): Promise<void> {
  const suite = lifetime();
  const registry = await startRegistry(suite);
  const { target } = fileServer(suite, { tools: generatedTools(20), journal: undefined });
  await captureAndApprove(registry, 'bench', target);
  const env = { ...cleanEnvironment(), ...registry.home().env };
  const proxy = { command: process.execPath, args: [CLI, 'proxy', 'bench', ...words(target)] };

  const [bare, guarded] = [target, proxy].map((launch) => ({
    launch,
    ms: [] as number[],
    mb: [] as number[],
  }));
  for (let start = 0; start < STARTS; start++) {
    for (const { launch, ms, mb } of [bare, guarded]) {
      const started = performance.now();
      const client = await pipeClient({ ...launch, env });
      await client.ask('tools/list');
      ms.push(performance.now() - started);
      if (!client.lastAnswer().includes('action_19'))
        throw new Error(`The list is missing: ${client.lastAnswer()}`);
      mb.push(
        Number(execFileSync('ps', ['-o', 'rss=', '-p', String(client.pid)], { encoding: 'utf8' })) / 1024,
      );
      await client.close();
    }
  }
  const node =
    (...args: string[]) =>
    () =>
      promisify(execFile)(process.execPath, args, { env });
  const commands = await sideBySide(
    { empty: node('-e', ''), help: node(CLI, '--help'), list: node(CLI, 'list') },
    { warmUp: 1, rounds: STARTS, perRound: 1 },
  );
  const row = (name, ours, base, target) => [name, ours, base, ours / base, target];
  printTable(
    ['Measure', 'toolvouch', 'Bare Node', 'Ratio', 'Target'],
    [
      row(
        'Time that the proxy adds to the first list (ms)',
        median(guarded.ms) - median(bare.ms),
        median(bare.ms),
        3,
      ),
      row("The proxy's memory (MB)", median(guarded.mb), median(bare.mb), 1.5),
      row('--help (ms)', commands.help, commands.empty, 3),
      row('list (ms)', commands.list, commands.empty, 3),
    ],
  );
  await suite.end();
}
