// Real SDK clients, of either major version, in front of the built library or the built proxy.
import { Client as ClientV2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { capture, guard } from '../../dist/client.js';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { cleanEnvironment, CLI } from './cli.js';
import { words } from './servers.js';

export const HOSTS = ['library', 'proxy'];

export async function captureAndApprove(registry, server, target, terms = {}) {
  const captured = await capture(target);
  await registry.approve(server, await registry.file(server, captured.bytes), {
    terms: { ...DEFAULT_TERMS, ...terms },
  });
  return captured;
}

/** `prepare` sets the client's handlers before it connects. */
export async function connect(
  t,
  { host, home, server, target, sdk = 'v1', options = {}, prepare = undefined },
) {
  const [SdkClient, Stdio] = sdk === 'v1' ? [Client, StdioClientTransport] : [ClientV2, StdioV2];
  const launch =
    host === 'proxy'
      ? { ...target, command: process.execPath, args: [CLI, 'proxy', server, ...words(target)] }
      : target;
  const stdio = new Stdio({ ...launch, env: { ...home.env, ...target.env }, stderr: 'ignore' });
  const client = new SdkClient({ name: 'test', version: '1' }, options);
  prepare?.(client);
  t.teardown(() => client.close());
  await client.connect(host === 'proxy' ? stdio : guard(stdio, { server, home: home.folder }));
  return client;
}

/** The refusal's code, from either host. */
export const codeOf = (promise) =>
  promise.then(
    () => 'allowed',
    (error) => error.data?.code ?? Promise.reject(error),
  );

/** The proxy, spoken to line by line. */
export async function rawProxy(t, { home, server, target, env = {} }) {
  const child = spawn(process.execPath, [CLI, 'proxy', server, ...words(target)], {
    env: { ...cleanEnvironment(), ...home.env, ...env },
  });
  const exited = once(child, 'exit').then(([code]) => code);
  t.teardown(() => child.kill() && exited);
  child.stdin.on('error', () => {});
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const exchange = async (line) => {
    child.stdin.write(`${line}\n`);
    for (;;) {
      const { value } = await lines.next();
      if (!value?.startsWith('{"jsonrpc":"2.0","method"')) return value;
    }
  };
  const ask = async (method, params) =>
    JSON.parse(await exchange(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })));
  await ask('initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  });
  child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  return { child, exited, exchange, ask, stderr: () => stderr };
}
