import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import t from 'tap';
import { until } from '../support/cli.js';
import { connect, ENVELOPE, scripted, serve, startStream } from '../support/http.js';

t.test('falls back to the official SSE server, and notices when it leaves', async (t) => {
  const server = new McpServer({ name: 'old', version: '1' });
  server.registerTool('greet', {}, () => ({ content: [{ type: 'text', text: 'Grüezi' }] }));
  let transport;
  const origin = await serve(t, (request, response) => {
    if (request.method === 'GET')
      void server.connect((transport = new SSEServerTransport('/messages', response)));
    else if (request.url.startsWith('/messages')) void transport.handlePostMessage(request, response);
    else response.writeHead(404).end('Cannot POST');
  });
  const peer = connect(t, { url: `${origin}/sse` });
  t.equal((await peer.ask('server/discover', { _meta: ENVELOPE })).error.code, -32601);
  t.equal((await peer.initialize()).result.serverInfo.name, 'old');
  t.equal((await peer.ask('tools/call', { name: 'greet' })).result.content[0].text, 'Grüezi');
  await server.close();
  t.match(await until(() => peer.closed), { code: 'unreachable' });
});

t.test('an endpoint at another origin is not contacted', async (t) => {
  const other = await scripted(t, (_call, response) => response.writeHead(202).end());
  const server = await scripted(t, ({ verb }, response) => {
    if (verb === 'GET') startStream(response).write(`event: endpoint\ndata: ${other.url}\n\n`);
    else response.writeHead(405).end();
  });
  await t.rejects(connect(t, server).initialize(), { code: 'invalid', message: /another origin/ });
  t.same(other.seen, []);
});
