import { isObject, type Json, type JsonObject } from '../snapshot/json.js';
import { ConnectionError, type Connection, type ConnectionEvents, type SendOptions } from './connection.js';
import { ERROR } from './protocol.js';

/** The server answered with an error. Its own words stay in `error`, apart from the message. */
export class ServerError extends Error {
  override readonly name = 'ServerError';
  readonly code: number;

  constructor(readonly error: JsonObject) {
    const code = Number.isSafeInteger(error.code) ? (error.code as number) : ERROR.internal;
    super(`The server answered with error ${code}.`);
    this.code = code;
  }
}

/** What a server says unasked. */
export interface Peer {
  request(id: Json, method: string, params: JsonObject | undefined, during?: number): void;
  notification(method: string, params: JsonObject | undefined, during?: number): void;
  closed(error: ConnectionError): void;
}

interface Waiting {
  resolve(result: JsonObject): void;
  reject(error: Error): void;
}

/** Requests to one server. The ids are ours, each is matched exactly and once, and every other response is dropped. */
export class Exchange {
  readonly connection: Connection;
  private readonly waiting = new Map<unknown, Waiting>();
  private lastId = 0;
  private gone: ConnectionError | undefined;

  constructor(
    connect: (events: ConnectionEvents) => Connection,
    private readonly peer: Peer,
  ) {
    this.connection = connect({
      message: (value, during) => {
        if (Array.isArray(value)) for (const member of value) this.receive(member, during);
        else this.receive(value, during);
      },
      failed: (id, error) => this.abandon(id, error),
      closed: (error) => {
        this.end(error);
        peer.closed(error);
      },
    });
  }

  newId(): number {
    return ++this.lastId;
  }

  /** Resolves to the result. Rejects with a `ServerError` or a `ConnectionError`. */
  request(
    id: number,
    method: string,
    params: JsonObject | undefined,
    options?: SendOptions,
  ): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      if (this.gone) throw this.gone;
      this.waiting.set(id, { resolve, reject });
      this.connection.send(
        params ? { jsonrpc: '2.0', id, method, params } : { jsonrpc: '2.0', id, method },
        options,
      );
    });
  }

  /** A notification, or the response to one of the server's requests. */
  tell(message: JsonObject, options?: SendOptions): void {
    if (!this.gone) this.connection.send({ jsonrpc: '2.0', ...message }, options);
  }

  isWaiting(id: number): boolean {
    return this.waiting.has(id);
  }

  abandon(id: number, reason: Error): void {
    this.take(id)?.reject(reason);
  }

  async close(): Promise<void> {
    this.end(new ConnectionError('unreachable', 'The connection was closed.'));
    await this.connection.close();
  }

  private receive(message: unknown, during: number | undefined): void {
    if (!isObject(message) || this.gone) return;
    const { id, method, result, error } = message;
    if (typeof method === 'string') {
      const params = isObject(message.params) ? message.params : undefined;
      if (id === undefined) this.peer.notification(method, params, during);
      else this.peer.request(id, method, params, during);
      return;
    }
    const waiting = this.take(id);
    // Some serialisers write the absent member as null.
    if (isObject(result) && (error ?? null) === null) waiting?.resolve(result);
    else if (isObject(error) && (result ?? null) === null) waiting?.reject(new ServerError(error));
    else waiting?.reject(new ConnectionError('invalid', 'The server sent a response that is not JSON-RPC.'));
  }

  private take(id: unknown): Waiting | undefined {
    const waiting = this.waiting.get(id);
    this.waiting.delete(id);
    return waiting;
  }

  private end(error: ConnectionError): void {
    this.gone ??= error;
    for (const id of [...this.waiting.keys()]) this.take(id)?.reject(error);
  }
}
