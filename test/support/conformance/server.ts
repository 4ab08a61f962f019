// A server for the scenarios of the official conformance suite, in both eras, on the official SDK.
import { randomUUID } from 'node:crypto';
import { localhostHostValidation, toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  isLegacyRequest,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { serve } from '../http.js';
import { addPrompts, addResources } from './content.js';
import { addInputRequired, STATES } from './input-required.js';
import { addTools } from './tools.js';

/** Gives the server's URL. */
export async function startConformanceServer(t) {
  const stateless = createMcpHandler(() => build(stateless.notify), { legacy: 'reject' });
  const sessions = new Map();
  const fetch = async (request) => {
    if (!(await isLegacyRequest(request))) return stateless.fetch(request);
    const id = request.headers.get('mcp-session-id');
    const transport = id === null ? await openSession(sessions, stateless.notify) : sessions.get(id);
    return transport?.handleRequest(request) ?? new Response(null, { status: 404 });
  };
  const handle = toNodeHandler({ fetch });
  const isLocal = localhostHostValidation();
  t.teardown(() => Promise.all([stateless, ...sessions.values()].map((part) => part.close())));
  return `${await serve(t, (request, response) => isLocal(request, response) && handle(request, response))}/mcp`;
}

function build(notify) {
  const server = new McpServer(
    { name: 'conformance', version: '1.0.0' },
    {
      capabilities: { logging: {}, completions: {}, resources: { subscribe: true } },
      requestState: { verify: checkState },
    },
  );
  addTools(server, notify);
  addPrompts(server);
  addResources(server);
  addInputRequired(server);
  return server;
}

function checkState(state) {
  if (!STATES.includes(state)) throw new Error('This server gave no such state.');
}

async function openSession(sessions, notify) {
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => void sessions.set(id, transport),
    onsessionclosed: (id) => void sessions.delete(id),
    eventStore: eventStore(),
    retryInterval: 50,
  });
  await build(notify).connect(transport);
  return transport;
}

function eventStore() {
  const events = [];
  return {
    storeEvent: async (stream, message) => String(events.push({ stream, message })),
    async replayEventsAfter(lastId, { send }) {
      const { stream } = events[Number(lastId) - 1];
      for (let at = Number(lastId); at < events.length; at++) {
        if (events[at].stream === stream) await send(String(at + 1), events[at].message);
      }
      return stream;
    },
  };
}
