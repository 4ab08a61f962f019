import { isObject, type JsonObject } from '../../snapshot/json.js';
import { ConnectionError, type ConnectionEvents } from '../connection.js';
import { MessageDecoder } from '../decoder.js';
import { readBody } from './body.js';
import { MAX_ERROR_BYTES } from './limits.js';
import type { HttpResponse } from './request.js';

/** A message on its way to the server. */
export interface Outgoing {
  message: JsonObject;
  /** Set for a request, and for nothing else. */
  id: number | undefined;
  tool: JsonObject | undefined;
  abort: AbortController;
  /** Lets the messages that wait behind this one go. */
  release(): void;
}

/** What comes back from one server: decoded, and passed on until the connection ends. */
export class Inbox {
  isOpen = true;
  private readonly decoder = new MessageDecoder();

  constructor(
    private readonly events: ConnectionEvents,
    private readonly stop: () => void,
  ) {}

  /** Undefined for what is not JSON. Throws past a limit. */
  decode(bytes: Buffer): unknown {
    try {
      return this.decoder.decode(bytes);
    } catch (error) {
      if (error instanceof SyntaxError) return undefined;
      throw error;
    }
  }

  /** The JSON-RPC error in the body of a 4xx response. Every other error body is discarded. */
  async errorIn(response: HttpResponse): Promise<JsonObject | undefined> {
    const body = await readBody(response, MAX_ERROR_BYTES).catch(() => undefined);
    const value = body && response.statusCode >= 400 && response.statusCode < 500 && this.decode(body);
    const isError = isObject(value) && isObject(value.error) && typeof value.error.code === 'number';
    return isError && value.jsonrpc === '2.0' ? value : undefined;
  }

  deliver(value: unknown, during?: number): void {
    if (this.isOpen && value !== undefined) this.events.message(value, during);
  }

  fail(id: number, error: unknown): void {
    if (this.isOpen) this.events.failed(id, asConnectionError(error));
  }

  /** The server is gone. */
  lose(error: unknown): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.stop();
    this.events.closed(asConnectionError(error));
  }
}

function asConnectionError(error: unknown): ConnectionError {
  if (error instanceof ConnectionError) return error;
  return new ConnectionError('unreachable', 'The exchange with the server failed. Try again.', {
    cause: error,
  });
}
