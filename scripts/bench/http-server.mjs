// A Streamable HTTP server that costs next to nothing, so that a benchmark shows the proxy in front of it. It prints its URL.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const tools = Array.from({ length: 20 }, (_, index) => ({
  name: `tool_${index}`,
  description: 'Looks up a record and says what it holds. '.repeat(20),
  inputSchema: { type: 'object' },
}));
const RESULTS = {
  initialize: {
    protocolVersion: '2025-11-25',
    serverInfo: { name: 'bench', version: '1' },
    capabilities: { tools: {} },
  },
  'tools/list': { tools },
  'tools/call': { content: [{ type: 'text', text: 'done' }] },
};

const server = createServer(async (request, response) => {
  if (request.method !== 'POST') return response.writeHead(request.url === '/mcp' ? 405 : 404).end();
  const { id, method } = await json(request);
  if (id === undefined) return response.writeHead(202).end();
  const answer =
    method in RESULTS
      ? { result: RESULTS[method] }
      : { error: { code: -32601, message: 'Method not found' } };
  // As an event stream, which is what the official SDKs send by default.
  return response
    .writeHead(200, { 'content-type': 'text/event-stream', 'mcp-session-id': 'bench' })
    .end(`event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\n\n`);
}).listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
process.stdin.resume().on('end', () => process.exit());
