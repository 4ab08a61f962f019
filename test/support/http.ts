import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { connectHttp } from '../../src/mcp/http/connect.js';

/** Serves on loopback until the test ends, and gives the origin. */
export async function serve(t, handler, server = createServer()) {
  await once(server.on('request', handler).listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A server whose every answer the test writes. `seen` lists its requests. */
export async function scripted(t, script) {
  const seen = [];
  const origin = await serve(t, async (request, response) => {
    const body = await text(request);
    const call = { verb: request.method, path: request.url, headers: request.headers, body };
    call.message = body.startsWith('{') ? JSON.parse(body) : {};
    seen.push(call);
    await script(call, response);
  });
  return { origin, url: `${origin}/mcp`, seen };
}

export function sendJson(response, value, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
}

export function startStream(response) {
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  return response;
}

export const event = (message) => `data: ${JSON.stringify(message)}\n\n`;
export const resultFor = ({ id }, result = {}) => ({ jsonrpc: '2.0', id, result });

export const INITIALIZE = {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'test', version: '1' },
};
export const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** A connection, with a promise for each request. It rejects when the request fails or the connection ends. */
export function connect(t, target) {
  const waiting = new Map();
  const peer = { messages: [], lastId: 0, closed: undefined };
  peer.connection = connectHttp(target, {
    message(value, during) {
      peer.messages.push({ value, during });
      if (value.method === undefined) waiting.get(value.id)?.resolve(value);
    },
    failed: (id, error) => waiting.get(id).reject(error),
    closed(error) {
      peer.closed = error;
      for (const { reject } of waiting.values()) reject(error);
    },
  });
  peer.ask = (method, params = undefined, options = undefined) =>
    new Promise((resolve, reject) => {
      waiting.set(++peer.lastId, { resolve, reject });
      peer.connection.send({ jsonrpc: '2.0', id: peer.lastId, method, params }, options);
    });
  peer.tell = (method, params = undefined) => peer.connection.send({ jsonrpc: '2.0', method, params });
  peer.initialize = async () => {
    const answer = await peer.ask('initialize', INITIALIZE);
    peer.tell('notifications/initialized');
    return answer;
  };
  t.teardown(() => peer.connection.close());
  return peer;
}
