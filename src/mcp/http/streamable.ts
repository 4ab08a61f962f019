// Streamable HTTP, in both eras: a POST for each message, whose response is the answer or a stream that ends in it.
import { setTimeout as pause } from 'node:timers/promises';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { ConnectionError } from '../connection.js';
import { stringifyJson } from '../json-text.js';
import { MAX_MESSAGE_BYTES } from '../limits.js';
import { ERROR } from '../protocol.js';
import { mediaTypeOf, readBody } from './body.js';
import { readEvents, type StreamPosition } from './event-stream.js';
import type { Inbox, Outgoing } from './inbox.js';
import {
  FAREWELL_MS,
  HEALTHY_STREAM_MS,
  MAX_RESUMPTIONS,
  MAX_RETRY_MS,
  MIN_RETRY_MS,
  RETRY_MS,
} from './limits.js';
import type { RemoteServer } from './remote-server.js';
import type { HttpResponse } from './request.js';
import { claimedVersion, routingHeaders } from './routing-headers.js';

const REPEATABLE = /^(initialize|notifications\/initialized|ping|server\/discover|.*\/list)$/;
/** These say nothing about the protocol that a server speaks. */
const ACCESS_STATUSES = [401, 403, 407, 429];

/** The server would not take `initialize` by POST, so it may speak the older transport. */
export class NotStreamable extends Error {
  constructor(
    readonly failure: ConnectionError,
    readonly answer: JsonObject | undefined,
  ) {
    super(failure.message);
  }
}

export class Streamable {
  /** Whether requests name their own revision. Such a request is cancelled by closing its stream. */
  isStateless = false;
  private version: string | undefined;
  private sessionId: string | undefined;

  constructor(
    private readonly server: RemoteServer,
    private readonly inbox: Inbox,
    /** Ends the standing stream. */
    private readonly ended: AbortSignal,
  ) {}

  async post(outgoing: Outgoing): Promise<void> {
    const { message, id, abort } = outgoing;
    const response = await this.server.request({
      method: 'POST',
      headers: this.headersFor(outgoing),
      body: stringifyJson(message),
      signal: abort.signal,
      repeatable: typeof message.method === 'string' && REPEATABLE.test(message.method),
    });
    if (response.statusCode >= 300) return this.readRejection(outgoing, response);
    if (message.method === 'initialize') this.sessionId = response.headers['mcp-session-id']?.toString();
    if (message.method === 'notifications/initialized' && !this.isStateless) void this.keepStandingStream();
    outgoing.release();
    if (id === undefined) await this.inbox.errorIn(response);
    else if (mediaTypeOf(response) === 'text/event-stream') await this.readStreamedAnswer(outgoing, response);
    else if (!this.receive(await readBody(response, MAX_MESSAGE_BYTES), outgoing)) {
      throw new ConnectionError(
        'unreachable',
        `${this.server.url.host} sent no JSON-RPC answer. Check that the URL is the server's MCP endpoint.`,
      );
    }
  }

  async endSession(): Promise<void> {
    if (this.sessionId === undefined) return;
    const signal = AbortSignal.timeout(FAREWELL_MS);
    await this.server
      .request({ method: 'DELETE', headers: this.sessionHeaders(), signal, unattended: true })
      .then(
        (response) => response.destroy(),
        () => undefined,
      );
  }

  private headersFor({ message, id, tool }: Outgoing): Record<string, string> {
    const claimed = claimedVersion(message);
    if (id !== undefined) {
      if (claimed !== undefined || this.isStateless) this.version = claimed;
      this.isStateless = claimed !== undefined;
    }
    return {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...(message.method !== 'initialize' && this.sessionHeaders()),
      ...(this.isStateless && routingHeaders(message, tool)),
    };
  }

  private sessionHeaders(): Record<string, string> {
    return {
      ...(this.sessionId && { 'mcp-session-id': this.sessionId }),
      ...(this.version && { 'mcp-protocol-version': this.version }),
    };
  }

  /** Passes a message on, and says whether it answers the request. */
  private receive(bytes: Buffer, { message, id }: Outgoing): boolean {
    const value = this.inbox.decode(bytes);
    const answer = (Array.isArray(value) ? value : [value]).find(
      (part): part is JsonObject => isObject(part) && part.id === id && part.method === undefined,
    );
    if (message.method === 'initialize' && isObject(answer?.result)) {
      const { protocolVersion } = answer.result;
      if (typeof protocolVersion === 'string') this.version = protocolVersion;
    }
    this.inbox.deliver(value, id);
    return answer !== undefined;
  }

  private async readRejection({ message, id }: Outgoing, response: HttpResponse): Promise<void> {
    const status = response.statusCode;
    const body = await this.inbox.errorIn(response);
    const error = isObject(body?.error) ? body.error : undefined;
    if (status === 404 && this.sessionId !== undefined && error?.code !== ERROR.methodNotFound) {
      // A new session could show other metadata, so only a new connection, checked afresh, may start one.
      this.sessionId = undefined;
      this.inbox.lose(new ConnectionError('unreachable', 'The server ended the session. Connect again.'));
      return;
    }
    const failure = this.server.statusError(status);
    if (id === undefined || status === 401) throw failure;
    if (body?.id === id) {
      this.inbox.deliver(body, id);
      return;
    }
    if (status < 400 || status >= 500 || ACCESS_STATUSES.includes(status)) throw failure;
    // An error that was raised before the request was read has no id.
    const answer = error && { jsonrpc: '2.0', id, error };
    if (message.method === 'initialize') throw new NotStreamable(failure, answer);
    if (!answer && message.method !== 'server/discover') throw failure;
    this.inbox.deliver(
      answer ?? { jsonrpc: '2.0', id, error: { code: ERROR.methodNotFound, message: 'Method not found' } },
      id,
    );
  }

  private async readStreamedAnswer(outgoing: Outgoing, response: HttpResponse): Promise<void> {
    const { abort } = outgoing;
    let farewell: NodeJS.Timeout | undefined;
    const onEvent = (type: string, data: Buffer): void => {
      if (type === 'message' && this.receive(data, outgoing))
        farewell ??= setTimeout(() => abort.abort(), FAREWELL_MS);
    };
    try {
      let position = await readEvents(response, onEvent);
      for (let failures = 0; farewell === undefined;) {
        if (position.lastEventId === undefined || this.isStateless || failures === MAX_RESUMPTIONS) {
          throw new ConnectionError('unreachable', 'The server ended its stream before it answered.');
        }
        await pause(retryDelay(position, failures), undefined, { signal: abort.signal });
        const stream = await this.openStream(position, abort.signal);
        failures = typeof stream === 'string' ? failures + 1 : 0;
        if (typeof stream !== 'string') position = { ...position, ...(await readEvents(stream, onEvent)) };
      }
    } catch (error) {
      if (farewell === undefined) throw error;
    } finally {
      clearTimeout(farewell);
    }
  }

  /** Carries what the server sends unasked. A server need not offer it. */
  private async keepStandingStream(): Promise<void> {
    let position: StreamPosition = {};
    try {
      for (let failures = 0; ; failures++) {
        const stream = await this.openStream(position, this.ended);
        if (stream === 'refused' && position.lastEventId === undefined) return;
        if (stream === 'refused') position = { retryMs: position.retryMs };
        else if (stream !== 'failed') {
          const openedAt = Date.now();
          const reached = await readEvents(stream, (type, data) => {
            failures = 0;
            if (type === 'message') this.inbox.deliver(this.inbox.decode(data));
          });
          position = { ...position, ...reached };
          if (Date.now() - openedAt > HEALTHY_STREAM_MS) failures = 0;
        }
        await pause(retryDelay(position, failures), undefined, { signal: this.ended });
      }
    } catch (error) {
      this.inbox.lose(error);
    }
  }

  private async openStream(
    { lastEventId }: StreamPosition,
    signal: AbortSignal,
  ): Promise<HttpResponse | 'refused' | 'failed'> {
    const headers = {
      accept: 'text/event-stream',
      ...this.sessionHeaders(),
      ...(lastEventId && { 'last-event-id': lastEventId }),
    };
    const response = await this.server.request({ headers, signal, unattended: true }).catch(() => undefined);
    if (!response) return 'failed';
    const status = response.statusCode;
    if (status === 200 && mediaTypeOf(response) === 'text/event-stream') return response;
    response.destroy();
    // 409: the server has not yet noticed that the last stream broke.
    return status >= 500 || status === 409 || status === 429 ? 'failed' : 'refused';
  }
}

function retryDelay({ retryMs = RETRY_MS }: StreamPosition, failures: number): number {
  return Math.min(Math.max(retryMs, MIN_RETRY_MS) * 2 ** failures, MAX_RETRY_MS);
}
