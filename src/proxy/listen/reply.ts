import type { ServerResponse } from 'node:http';
import { stringifyJson } from '../../mcp/json-text.js';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { KEEP_ALIVE_MS, MAX_UNREAD_BYTES } from './limits.js';
import { ERROR_CODES } from './rejection.js';

/** The statuses that revision 2026-07-28 gives to errors. */
const STATUSES = new Map<unknown, number>([
  [ERROR_CODES.methodNotFound, 404],
  [ERROR_CODES.headerMismatch, 400],
  [ERROR_CODES.missingCapability, 400],
  [ERROR_CODES.unsupportedVersion, 400],
]);

/** One HTTP response: plain JSON when the answer is all there is to send, and otherwise a stream of events. */
export class Reply {
  private readonly keepAlive = setInterval(() => this.write(':\n\n'), KEEP_ALIVE_MS);

  constructor(
    private readonly response: ServerResponse,
    /** It ends after this many answers. */
    private awaited: number,
  ) {
    this.onClose(() => clearInterval(this.keepAlive));
  }

  get isOpen(): boolean {
    return !this.response.writableEnded && !this.response.destroyed;
  }

  onClose(listener: () => void): void {
    if (this.response.closed) listener();
    else this.response.on('close', listener);
  }

  startStream(): this {
    this.writeStreamHead();
    this.response.flushHeaders();
    return this;
  }

  /** `text` is one line of JSON. */
  send(text: string): void {
    this.write(`event: message\ndata: ${text}\n\n`);
  }

  answer(message: JsonObject): void {
    if (this.response.headersSent) this.send(stringifyJson(message));
    else if (this.isOpen) {
      const status = STATUSES.get(isObject(message.error) && message.error.code) ?? 200;
      this.response.writeHead(status, { 'content-type': 'application/json' }).end(stringifyJson(message));
    }
    this.skipAnswer();
  }

  /** One answer fewer is to come. */
  skipAnswer(): void {
    if (--this.awaited === 0) this.end();
  }

  end(): void {
    if (!this.isOpen) return;
    this.writeStreamHead();
    this.response.end();
  }

  private write(text: string): void {
    if (this.response.writableLength > MAX_UNREAD_BYTES) this.response.destroy();
    if (!this.isOpen) return;
    this.writeStreamHead();
    this.response.write(text);
  }

  private writeStreamHead(): void {
    if (this.response.headersSent) return;
    this.response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    });
  }
}
