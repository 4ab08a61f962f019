import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** A client that parses nothing: it writes a line and waits for the end of the next. */
export async function pipeClient({
  command,
  args,
  env,
}: {
  command: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
}) {
  const child = spawn(command, args, { env, stdio: ['pipe', 'pipe', 'ignore'] });
  let onLine = (): void => {};
  let lastChunk = Buffer.alloc(0);
  let id = 0;
  child.stdout.on('data', (chunk) => {
    lastChunk = chunk;
    if (chunk[chunk.length - 1] === 0x0a) onLine();
  });
  const ask = (method: string, params?: object): Promise<void> =>
    new Promise((resolve) => {
      onLine = resolve;
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
    });
  await ask('initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  });
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return {
    ask,
    pid: child.pid,
    lastAnswer: () => lastChunk.toString(),
    async close() {
      child.stdin.end();
      await once(child, 'close');
    },
  };
}
