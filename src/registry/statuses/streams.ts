// The open streams of one replica. A guard whose stream ends connects again, perhaps to another replica.
import type { ServerResponse } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { HEARTBEAT_MS } from '../../client/api/limits.js';
import { Allowance } from '../allowance.js';
import { Failure } from '../failure.js';
import { MAX_STREAMS, MAX_STREAMS_PER_TOKEN, MAX_UNSENT_STREAM_BYTES } from '../limits.js';
import { readOnly } from '../store/hold.js';
import type { Observed, Watcher } from '../store/watcher.js';
import type { TokenRow } from '../tokens/tables.js';
import type { Tokens } from '../tokens/tokens.js';
import { isFresh, type SignedStatus, type Statuses } from './statuses.js';

const TICK_MS = 1000;
const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
};

interface Stream {
  response: ServerResponse;
  token: TokenRow;
  sent?: SignedStatus;
  lastWriteAt: number;
}

export class Streams {
  readonly #byServer = new Map<string, Set<Stream>>();
  readonly #places = new Allowance(MAX_STREAMS, MAX_STREAMS_PER_TOKEN);
  readonly #events = new WeakMap<SignedStatus, Buffer>();
  readonly #timer = setInterval(() => this.#orStartOver(this.#tick()), TICK_MS).unref();

  constructor(
    private readonly statuses: Statuses,
    private readonly tokens: Tokens,
    private readonly watcher: Watcher,
    private readonly now: () => number,
  ) {
    watcher.on('change', (state, previous) => this.#orStartOver(this.#announce(state, previous)));
    watcher.on('outage', () => this.#endWhere(() => true));
  }

  /** `takeOver` is called once the stream is admitted, and gives the response to write to. */
  open(server: string, token: TokenRow, takeOver: () => ServerResponse): void {
    const release = this.#places.take(token.id, 1);
    if (!release)
      throw new Failure(429, 'busy', 'Too many streams are open. Poll the status, and try again later.', 60);
    const response = takeOver();
    if (response.closed) {
      release();
      return;
    }
    const stream = { response, token, lastWriteAt: this.now() };
    const streams = this.#byServer.get(server) ?? new Set();
    this.#byServer.set(server, streams.add(stream));
    response.once('close', () => {
      release();
      streams.delete(stream);
      if (streams.size === 0) this.#byServer.delete(server);
    });
    response.writeHead(200, HEADERS);
    this.#start(server, stream).catch(() => response.destroy());
  }

  get count(): number {
    return this.#places.total;
  }

  close(): void {
    clearInterval(this.#timer);
    this.#endWhere(() => true);
  }

  /** Looks at the state again now that the stream is listed, so that no change can fall between the two. */
  async #start(server: string, stream: Stream): Promise<void> {
    const state = await this.watcher.read();
    await this.tokens.authenticateHash(stream.token.hash, state);
    this.#send(stream, await this.statuses.current(server, state));
  }

  async #announce(state: Observed, previous: Observed): Promise<void> {
    if (this.#byServer.size === 0) return;
    if (state.token_revocations !== previous.token_revocations) {
      const revoked = await this.tokens.revokedSince(previous.token_revocations);
      this.#endWhere(({ token }) => revoked.has(token.id));
    }
    const samePolicy = state.policy_version === previous.policy_version;
    await this.#push(
      samePolicy ? await this.statuses.serversChanged(previous, state) : [...this.#byServer.keys()],
      state,
    );
  }

  async #tick(): Promise<void> {
    if (this.#byServer.size === 0) return;
    const state = await this.watcher.read();
    if (state.hold) throw readOnly();
    const due = new Set<string>();
    for (const [server, streams] of this.#byServer) {
      for (const stream of streams) {
        if (stream.token.expires_at <= state.at) stream.response.destroy();
        else if (stream.sent && !isFresh(stream.sent, state)) due.add(server);
        else if (Math.abs(state.at - stream.lastWriteAt) >= HEARTBEAT_MS - TICK_MS)
          this.#write(stream, ':\n\n');
      }
    }
    await this.#push([...due], state);
  }

  async #push(servers: string[], state: Observed): Promise<void> {
    for (const server of servers) {
      if (!this.#byServer.has(server)) continue;
      const status = await this.statuses.current(server, state);
      for (const stream of this.#byServer.get(server) ?? []) this.#send(stream, status);
      // SQLite answers without yielding, and thousands of servers in a row would starve everything else.
      await nextTurn();
    }
  }

  #send(stream: Stream, status: SignedStatus): void {
    const { sent } = stream;
    if (sent === status || (sent && sent.state.entries > status.state.entries)) return;
    const event =
      this.#events.get(status) ?? Buffer.from(`event: status\ndata: ${status.bytes.toString()}\n\n`);
    this.#events.set(status, event);
    stream.sent = status;
    this.#write(stream, event);
  }

  #write(stream: Stream, text: string | Buffer): void {
    stream.lastWriteAt = this.now();
    if (stream.response.writableLength > MAX_UNSENT_STREAM_BYTES) stream.response.destroy();
    else stream.response.write(text);
  }

  /** A push that failed may have held a revocation. */
  #orStartOver(pushes: Promise<void>): void {
    pushes.catch(() => this.#endWhere(() => true));
  }

  #endWhere(test: (stream: Stream) => boolean): void {
    for (const streams of this.#byServer.values()) {
      for (const stream of streams) if (test(stream)) stream.response.destroy();
    }
  }
}
