// One tool call by a real SDK client through `guard()`, to a scripted server in this process.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { guard } from '../../src/client/index.js';
import { encodeSnapshot } from '../../src/snapshot/snapshot.js';
import { ScriptedServer, tool } from './scripted.js';

/** A server with one tool, and the bytes of its snapshot. */
export async function serverDescribed(description) {
  const server = Object.assign(new ScriptedServer({ objects: true }), {
    capabilities: { tools: {} },
    tools: [tool('add', description)],
  });
  Object.assign(server, { prompts: [], resources: [], resourceTemplates: [], skills: [], events: [] });
  return { server, bytes: encodeSnapshot((await server.snapshot()).snapshot) };
}

/** A client that is connected, and whose `call()` gives `allowed` or the refusal's code. */
export async function guardedClient(server, options) {
  let connection;
  const transport = {
    start: async () =>
      void (connection = server.connect({ message: (message) => transport.onmessage?.(message) })),
    send: async (message) => connection.send(message),
    close: async () => transport.onclose?.(),
  };
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(guard(transport, options));
  const call = async () => {
    const before = server.count('tools/call');
    const outcome = await client.callTool({ name: 'add', arguments: {} }).then(() => 'allowed', codeOf);
    if ((outcome === 'allowed') !== server.count('tools/call') > before)
      throw new Error(`The server disagrees with "${outcome}".`);
    return outcome;
  };
  return { client, call };
}

/** What a guard that starts now makes of a call. */
export async function guardedCall(server, options) {
  const connected = await guardedClient(server, options).catch(codeOf);
  return typeof connected === 'string' ? connected : connected.call().finally(() => connected.client.close());
}

function codeOf(error) {
  if (error.name !== 'Refusal') throw error;
  return error.code;
}
