import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { claimedVersion, metaOf } from '../../mcp/http/routing-headers.js';
import { stringifyJson } from '../../mcp/json-text.js';
import { INITIALIZE_REVISIONS, META } from '../../mcp/protocol.js';
import type { Json, JsonObject } from '../../snapshot/json.js';
import { ClientSession } from './client-session.js';
import { isRequest, readPosted } from './posted.js';
import { ERROR_CODES, Rejection } from './rejection.js';
import type { OpenSession } from './session.js';
import { Sessions } from './sessions.js';
import { SharedSession } from './shared-session.js';
import { checkStatelessRequest } from './stateless-headers.js';

export const PATH = '/mcp';
const SESSION_VERSIONS: readonly string[] = INITIALIZE_REVISIONS;
/** Revision 2026-07-28 removed these. They would change the state of a server that other clients share. */
const SESSION_METHODS: unknown[] = [
  'initialize',
  'ping',
  'logging/setLevel',
  'resources/subscribe',
  'resources/unsubscribe',
];

/** The rules of Streamable HTTP: which session a request belongs to, and what it may do there. */
export class McpEndpoint {
  private readonly sessions = new Sessions();

  constructor(
    private readonly admit: (request: IncomingMessage) => void,
    private readonly openSession: OpenSession,
  ) {}

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    let id: Json | undefined;
    try {
      this.admit(request);
      if (request.url?.replace(/\/?(\?.*)?$/, '') !== PATH)
        throw new Rejection(404, `The MCP endpoint is ${PATH}.`);
      if (request.method === 'POST') {
        const posted = await readPosted(request);
        if (!Array.isArray(posted) && isRequest(posted)) id = posted.id;
        this.post(posted, response);
      } else this.manageSession(request, response);
    } catch (error) {
      const rejection =
        error instanceof Rejection ? error : new Rejection(500, 'The proxy failed.', ERROR_CODES.internal);
      if (response.headersSent) response.destroy();
      else rejection.answer(response, id);
    }
  }

  close(): Promise<void> {
    return this.sessions.close();
  }

  private post(posted: JsonObject | JsonObject[], response: ServerResponse): void {
    const { headers } = response.req;
    const messages = [posted].flat();
    if (messages.some(isRequest)) checkAcceptsStream(response.req);
    const version = headers['mcp-protocol-version']?.toString();
    const isStateless =
      messages.some((message) => claimedVersion(message) !== undefined) ||
      (version !== undefined &&
        !SESSION_VERSIONS.includes(version) &&
        headers['mcp-session-id'] === undefined);
    if (Array.isArray(posted)) {
      if (isStateless || messages.some(({ method }) => method === 'initialize')) {
        throw new Rejection(400, 'This message cannot be part of a batch.', ERROR_CODES.invalidRequest);
      }
      this.sessionOf(response.req).post(messages, response);
    } else if (isStateless) this.postStateless(posted, response);
    else if (posted.method === 'initialize' && isRequest(posted)) {
      const key = randomUUID();
      const session = this.sessions.add(key, (end) => new ClientSession(this.openSession, end));
      session.post(messages, response.setHeader('mcp-session-id', key));
    } else this.sessionOf(response.req).post(messages, response);
  }

  private postStateless(message: JsonObject, response: ServerResponse): void {
    // This era's only notification is a cancellation, whose id could be any client's.
    if (!isRequest(message)) {
      response.writeHead(202).end();
      return;
    }
    checkStatelessRequest(response.req.headers, message);
    if (SESSION_METHODS.includes(message.method)) {
      throw new Rejection(404, 'This revision has no such method.', ERROR_CODES.methodNotFound);
    }
    // A server may show other metadata to a client with other capabilities.
    const key = stringifyJson([claimedVersion(message), metaOf(message)[META.clientCapabilities]]);
    const known = this.sessions.get(key);
    const session =
      known instanceof SharedSession
        ? known
        : this.sessions.add(key, (end) => new SharedSession(this.openSession, end));
    session.post(message, response);
  }

  private manageSession(request: IncomingMessage, response: ServerResponse): void {
    const key = request.headers['mcp-session-id']?.toString();
    if (key === undefined || (request.method !== 'GET' && request.method !== 'DELETE')) {
      throw new Rejection(405, 'Send messages by POST. GET and DELETE need an Mcp-Session-Id.');
    }
    const session = this.sessionOf(request);
    if (request.method === 'GET') {
      checkAcceptsStream(request);
      session.openStandingStream(response);
    } else {
      this.sessions.end(key);
      response.end();
    }
  }

  private sessionOf({ headers }: IncomingMessage): ClientSession {
    const key = headers['mcp-session-id']?.toString();
    if (key === undefined) throw new Rejection(400, 'Send initialize first, and then its Mcp-Session-Id.');
    const session = this.sessions.get(key);
    if (!(session instanceof ClientSession))
      throw new Rejection(404, 'The session has ended. Send initialize again.');
    const version = headers['mcp-protocol-version']?.toString();
    if (version === undefined || SESSION_VERSIONS.includes(version)) return session;
    throw new Rejection(400, `In a session, MCP-Protocol-Version is one of ${SESSION_VERSIONS.join(', ')}.`);
  }
}

function checkAcceptsStream({ headers }: IncomingMessage): void {
  if (/text\/event-stream|(text|\*)\/\*/i.test(headers.accept ?? '*/*')) return;
  throw new Rejection(406, 'Accept must include text/event-stream.');
}
