import { isObject, type JsonObject } from '../../snapshot/json.js';
import type { Connection, ConnectionEvents, SendOptions, UrlTarget } from '../connection.js';
import { Inbox, type Outgoing } from './inbox.js';
import { LegacySse } from './legacy-sse.js';
import { ACKNOWLEDGE_MS } from './limits.js';
import { RemoteServer } from './remote-server.js';
import { NotStreamable, Streamable } from './streamable.js';

/** Each POST has a socket of its own, so later messages wait until the server has taken these. */
const HANDSHAKE: unknown[] = ['initialize', 'notifications/initialized'];

/** Contacts nothing before the first message. Throws a `ConnectionError` for a URL that is not HTTP. */
export function connectHttp(target: UrlTarget, events: ConnectionEvents): Connection {
  return new HttpConnection(new RemoteServer(target), events);
}

class HttpConnection implements Connection {
  private readonly ended = new AbortController();
  private readonly inFlight = new Set<Outgoing>();
  private readonly inbox: Inbox;
  private readonly streamable: Streamable;
  private legacy: LegacySse | undefined;
  private handshake: Promise<void> | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly server: RemoteServer,
    events: ConnectionEvents,
  ) {
    this.inbox = new Inbox(events, () => this.stop());
    this.streamable = new Streamable(server, this.inbox, this.ended.signal);
  }

  send(message: JsonObject, options?: SendOptions): void {
    if (!this.inbox.isOpen) return;
    if (message.method === 'notifications/cancelled' && this.streamable.isStateless) {
      this.dropCancelled(message);
      return;
    }
    const id = message.method !== undefined && typeof message.id === 'number' ? message.id : undefined;
    const outgoing: Outgoing = {
      message,
      id,
      tool: options?.tool,
      abort: new AbortController(),
      release() {},
    };
    const turn = this.handshake;
    if (HANDSHAKE.includes(message.method)) {
      this.handshake = new Promise((resolve) => (outgoing.release = resolve));
    }
    void this.exchange(outgoing, turn);
  }

  signingIn(): Promise<void> | undefined {
    return this.server.signingIn();
  }

  secrets(): string[] {
    return [...this.server.tokensSent];
  }

  close(): Promise<void> {
    this.inbox.isOpen = false;
    this.stop();
    return (this.closing ??= this.streamable.endSession());
  }

  private async exchange(outgoing: Outgoing, turn: Promise<void> | undefined): Promise<void> {
    const { message, id, abort } = outgoing;
    this.inFlight.add(outgoing);
    await turn;
    // A request's deadline is its sender's business.
    const deadline = id === undefined ? setTimeout(() => abort.abort(), ACKNOWLEDGE_MS) : undefined;
    try {
      abort.signal.throwIfAborted();
      await this.post(outgoing);
    } catch (error) {
      if (id !== undefined && !abort.signal.aborted) this.inbox.fail(id, error);
    } finally {
      clearTimeout(deadline);
      this.inFlight.delete(outgoing);
      outgoing.release();
      if (message.method === 'notifications/cancelled') this.dropCancelled(message);
    }
  }

  private async post(outgoing: Outgoing): Promise<void> {
    try {
      await (this.legacy ?? this.streamable).post(outgoing);
    } catch (error) {
      if (!(error instanceof NotStreamable)) throw error;
      this.legacy = await LegacySse.open(this.server, this.inbox, this.ended.signal);
      if (this.legacy) await this.legacy.post(outgoing);
      else if (error.answer) this.inbox.deliver(error.answer, outgoing.id);
      else throw error.failure;
    }
  }

  /** A server never answers a cancelled request, so its stream would stay open. */
  private dropCancelled({ params }: JsonObject): void {
    for (const { id, abort } of this.inFlight) {
      if (id !== undefined && isObject(params) && id === params.requestId) abort.abort();
    }
  }

  private stop(): void {
    this.ended.abort();
    for (const { abort } of this.inFlight) abort.abort();
    this.server.abandonSignIn();
  }
}
