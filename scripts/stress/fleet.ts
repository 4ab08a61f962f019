// Many streams, each of which must give the verdict that the log held at its status's checkpoint, and never go back.
import { hash, randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';

const MAX_RECONNECT_MS = 5000;

export class Fleet {
  readonly counts = { statuses: 0, wrong: 0, reconnections: 0 };
  /** In milliseconds, from before a decision was signed to its arrival on a stream that stayed open. */
  readonly delays: number[] = [];
  readonly #stop = new AbortController();
  /** A server's decisions approve and revoke by turns. */
  readonly #servers: { name: string; decisions: { index: Promise<number>; at: number }[] }[];
  readonly #streams: { server: number; seen: number }[];
  readonly #verified = new LRUCache<string, { size: number; isApproved: boolean }>({ max: 1000 });

  constructor(
    private readonly clients,
    private readonly verify,
    servers: number,
    streams: number,
  ) {
    setMaxListeners(0, this.#stop.signal);
    this.#servers = Array.from({ length: servers }, (_, n) => ({ name: `server-${n}`, decisions: [] }));
    this.#streams = Array.from({ length: streams }, (_, n) => ({ server: n % servers, seen: -1 }));
    for (const stream of this.#streams) void this.#follow(stream);
  }

  async flip(server: number, decide: (name: string, approve: boolean) => Promise<{ index: number }>) {
    const { name, decisions } = this.#servers[server];
    const index = decide(name, decisions.length % 2 === 0).then((logged) => logged.index);
    decisions.push({ index, at: Date.now() });
    await index;
  }

  isLevel(): boolean {
    return this.#streams.every(({ server, seen }) => seen === this.#servers[server].decisions.length);
  }

  stop(): void {
    this.#stop.abort();
  }

  async #follow(stream) {
    const { signal } = this.#stop;
    for (let turn = randomInt(this.clients.length); !signal.aborted; turn++) {
      await sleep(randomInt(MAX_RECONNECT_MS));
      let events = 0;
      await this.clients[turn % this.clients.length]
        .watch(this.#servers[stream.server].name, { signal }, (envelope) => {
          this.#take(stream, envelope, events++ > 0).catch(() => (this.counts.wrong += 1));
        })
        .catch(() => (this.counts.reconnections += 1));
    }
  }

  async #take(stream, envelope, isPush: boolean) {
    const { name, decisions } = this.#servers[stream.server];
    const arrivedAt = Date.now();
    const { size, isApproved } = this.#verdictOf(name, envelope);
    const seen = (await Promise.all(decisions.map(({ index }) => index))).filter(
      (index) => index < size,
    ).length;
    this.counts.statuses += 1;
    if (isApproved !== (seen % 2 === 1) || seen < stream.seen) this.counts.wrong += 1;
    if (isPush && seen > stream.seen) this.delays.push(arrivedAt - decisions[seen - 1].at);
    stream.seen = seen;
  }

  /** A server's streams get the same bytes, which are verified once. */
  #verdictOf(name: string, envelope) {
    const key = hash('sha256', name + JSON.stringify(envelope));
    if (!this.#verified.has(key)) {
      const { checkpoint, approved } = this.verify(name, envelope);
      this.#verified.set(key, { size: checkpoint.size, isApproved: approved.length > 0 });
    }
    return this.#verified.get(key);
  }
}
