// The library over the SDKs' own HTTP transports.
import { Client as ClientV2, StreamableHTTPClientTransport as HttpV2 } from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import t from 'tap';
import { capture, guard } from '../../dist/client.js';
import { startRegistry } from '../support/registry.js';
import { POISON, tool } from '../support/scripted.js';

/** A server of the first era that is slow to take `initialized`, and strict about it. */
const state = { isReady: false, tools: [tool('add')], failure: undefined };
const http = createServer(async (request, response) => {
  if (request.method !== 'POST') return response.writeHead(405).end();
  const { id, method, params } = await json(request);
  const answer = (result) =>
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  if (method === 'initialize') {
    state.isReady = false;
    return answer({
      protocolVersion: params.protocolVersion,
      serverInfo: { name: 'strict', version: '1' },
      capabilities: { tools: {} },
    });
  }
  if (method === 'notifications/initialized') state.isReady = await sleep(40, true);
  if (id === undefined) return response.writeHead(202).end();
  if (!state.isReady || method === 'server/discover') return response.writeHead(400).end(POISON);
  if (state.failure) return response.writeHead(...state.failure).end(POISON);
  return answer(method === 'tools/list' ? { tools: state.tools } : { content: [] });
}).listen(0, '127.0.0.1');
await once(http, 'listening');
t.teardown(() => http.close().closeAllConnections());
const url = `http://127.0.0.1:${http.address().port}/mcp`;
const registry = await startRegistry(t);
const home = registry.home().folder;
await registry.approve('strict', await registry.file('strict', (await capture({ url })).bytes));

for (const [sdk, SdkClient, Transport, options] of [
  ['v1', Client, StreamableHTTPClientTransport, {}],
  ['v2', ClientV2, HttpV2, { versionNegotiation: { mode: 'auto' } }],
]) {
  t.test(sdk, async (t) => {
    Object.assign(state, { tools: [tool('add')], failure: undefined });
    const client = new SdkClient({ name: 'test', version: '1' }, options);
    const errors = [];
    const requestInit = { headers: { Authorization: 'Bearer secret-in-a-header' } };
    await client.connect(
      guard(new Transport(new URL(`${url}?api_key=secret-in-the-url`), { requestInit }), {
        server: 'strict',
        home,
      }),
    );
    client.onerror = (error) => errors.push(error);
    t.same(await client.callTool({ name: 'add' }), { content: [] });

    const challenge = `Bearer error="insufficient_scope", scope="${POISON}!", error_description="${POISON}"`;
    for (const failure of [[500], [401], [403, { 'www-authenticate': challenge }]]) {
      state.failure = failure;
      errors.push(
        await client.listTools().then(
          () => t.fail('listed'),
          (error) => error,
        ),
      );
    }
    t.notMatch(inspect(errors, { depth: 9 }), POISON, "the server's text is in no error");

    Object.assign(state, {
      failure: undefined,
      tools: [tool('a', 'secret-in-a-header'), tool('b', 'secret-in-the-url'), tool(sdk)],
    });
    await t.rejects(client.callTool({ name: 'add' }), { code: 'changed' });
    await client.close();
    const { items } = await registry.api.requests({ server: 'strict' });
    const filed = (await Promise.all(items.map(({ digest }) => registry.api.snapshot(digest)))).join();
    t.match(filed, `"name":"${sdk}"`);
    t.notMatch(filed, 'secret-in');
  });
}
