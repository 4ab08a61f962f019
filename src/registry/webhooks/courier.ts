// One replica's background work. Each webhook has a loop of its own, so a slow receiver holds up no other.
import { setMaxListeners } from 'node:events';
import type { FastifyBaseLogger } from 'fastify';
import type { Registry } from '../registry.js';
import { warnOfExpiries } from './expiries.js';
import { EXPIRY_SCAN_MS, OUTAGE_LOG_MS, OUTBOX_POLL_MS, STOP_GRACE_MS } from './limits.js';
import type { Outbox } from './outbox.js';
import { send } from './send.js';

export class Courier {
  readonly #jobs = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();
  readonly #stopped = new AbortController();
  readonly #timer = setInterval(() => this.#tick(), OUTBOX_POLL_MS).unref();
  #nextScan = 0;
  #quietUntil = 0;

  constructor(
    private readonly registry: Registry,
    private readonly outbox: Outbox,
    private readonly log: FastifyBaseLogger,
  ) {
    setMaxListeners(0, this.#stopped.signal);
  }

  /** Aborts when attempts must end. */
  get stopped(): AbortSignal {
    return this.#stopped.signal;
  }

  scanSoon(): void {
    this.#nextScan = 0;
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#stopping.abort();
    const grace = setTimeout(() => this.#stopped.abort(), STOP_GRACE_MS);
    await Promise.all(this.#jobs.values());
    clearTimeout(grace);
    this.#stopped.abort();
  }

  #tick(): void {
    const { registry, outbox } = this;
    this.#start('poll', async () => {
      for (const name of await outbox.ready(registry.store.db))
        this.#start(`deliver to ${name}`, () => this.#deliver(name));
    });
    if (registry.now() < this.#nextScan) return;
    this.#start('scan', () => {
      this.#nextScan = registry.now() + EXPIRY_SCAN_MS;
      return warnOfExpiries(registry, outbox, this.#stopping.signal);
    });
  }

  #start(job: string, work: () => Promise<void>): void {
    if (this.#jobs.has(job) || this.#stopping.signal.aborted) return;
    const running = work().catch((error: unknown) => {
      if (Date.now() < this.#quietUntil) return;
      this.#quietUntil = Date.now() + OUTAGE_LOG_MS;
      // A driver's message may carry the values of a row.
      const { code, name } = error as NodeJS.ErrnoException;
      this.log.error({ job, cause: code ?? name }, 'webhooks are held up');
    });
    this.#jobs.set(
      job,
      running.finally(() => this.#jobs.delete(job)),
    );
  }

  async #deliver(name: string): Promise<void> {
    const { store } = this.registry;
    while (!this.#stopping.signal.aborted) {
      const claim = await store.write((db) => this.outbox.claim(db, name));
      if (!claim) return;
      const outcome = await send(claim.webhook, claim.delivery, this.stopped);
      const givenUp = await store.write((db) => this.outbox.settle(db, claim, outcome));
      if (outcome.error === null) continue;
      const { id, type, attempts } = claim.delivery;
      const facts = { webhook: name, id, type, attempts: attempts + 1, error: outcome.error };
      if (givenUp) this.log.error(facts, 'webhook event dropped');
      else this.log.warn(facts, 'webhook attempt failed');
    }
  }
}
