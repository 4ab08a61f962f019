// Counts a guard's rulings in memory. Past a run's first use, disk and network are touched only from timers, and at the end.
import { hostname } from 'node:os';
import type { RegistryClient } from '../api/registry-client.js';
import type { Use, UseRecorder } from '../use.js';
import {
  CLOSING_SEND_MS,
  FIRST_REPORT_MS,
  MAX_COUNTS_PER_REPORT,
  MAX_HOST_LENGTH,
  MAX_ITEM_CHARACTERS_PER_REPORT,
  REPORT_INTERVAL_MS,
} from './limits.js';
import type { UsageReport } from './report.js';
import { newRunId, spool } from './spool.js';

interface Tally {
  use: Use;
  count: number;
  firstAt: number;
  lastAt: number;
}

/** One listener for all, since an application may hold hundreds of guards. */
const running = new Set<() => void>();
let listening = false;

export class Recorder implements UseRecorder {
  readonly #tallies = new Map<string, Tally>();
  #characters = 0;
  #run: { run: string; sequence: number; startedAt: string } | undefined;
  /** Made, and not yet in the spool. */
  readonly #unsaved: UsageReport[] = [];
  #closed = false;
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<void> = Promise.resolve();
  readonly #stop = new AbortController();

  constructor(
    private readonly server: string,
    private readonly folder: string,
    /** Holds the token under which the latest run began. All the reports of a run are that token's. */
    private registry: RegistryClient,
    /** With the token as it is now. */
    private readonly reopen = (): RegistryClient => registry,
  ) {}

  record(use: Use): void {
    const now = Date.now();
    const key = `${use.outcome} ${use.observed} ${use.digest} ${use.item}`;
    const tally = this.#tallies.get(key);
    if (tally) {
      tally.count += 1;
      tally.lastAt = now;
      return;
    }
    if (!this.#run) this.#startRun(now);
    this.#tallies.set(key, { use, count: 1, firstAt: now, lastAt: now });
    this.#characters += use.item.length;
    if (this.#tallies.size < MAX_COUNTS_PER_REPORT && this.#characters < MAX_ITEM_CHARACTERS_PER_REPORT)
      return;
    this.#cut('open');
    this.#schedule(0);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#endRun();
    const deadline = setTimeout(() => this.#stop.abort(), CLOSING_SEND_MS);
    if (this.#timer) await this.#send();
    clearTimeout(deadline);
  }

  #current(): RegistryClient {
    try {
      return this.reopen();
    } catch {
      // The file may be halfway through its replacement.
      return this.registry;
    }
  }

  #startRun(now: number): void {
    this.registry = this.#current();
    this.#run = { run: newRunId(), sequence: 0, startedAt: new Date(now).toISOString() };
    if (!listening) process.on('exit', () => running.forEach((end) => end()));
    listening = true;
    running.add(this.#endRun);
    this.#schedule(FIRST_REPORT_MS);
  }

  readonly #endRun = (): void => {
    this.#cut('closed');
    this.#run = undefined;
    running.delete(this.#endRun);
    this.#save();
  };

  #schedule(delay: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      // An idle guard ends its run, so that silence from an open one always means a gap.
      const isIdle = this.#tallies.size === 0 && this.#unsaved.length === 0;
      const isReplaced = this.#current().tokenFingerprint !== this.registry.tokenFingerprint;
      if (isIdle || isReplaced || this.#closed) this.#endRun();
      else this.#cut('open');
      this.#save();
      // A call that closing cancelled is counted after it, and must not keep the timer going.
      if (!this.#closed) this.#schedule(REPORT_INTERVAL_MS);
      void this.#send();
    }, delay).unref();
  }

  #cut(end: UsageReport['end']): void {
    if (!this.#run) return;
    const counts = [...this.#tallies.values()].map(({ use, count, firstAt, lastAt }) => ({
      item: use.item,
      digest: use.digest ?? null,
      outcome: use.outcome,
      observed: use.observed,
      count,
      firstAt: new Date(firstAt).toISOString(),
      lastAt: new Date(lastAt).toISOString(),
    }));
    const host = hostname().slice(0, MAX_HOST_LENGTH);
    this.#unsaved.push({
      server: this.server,
      host,
      ...this.#run,
      end,
      writtenAt: new Date().toISOString(),
      counts,
    });
    this.#run.sequence += 1;
    this.#tallies.clear();
    this.#characters = 0;
  }

  #save(): void {
    const { registry } = this;
    for (const json of this.#unsaved.splice(0)) {
      try {
        spool(this.folder, registry.tokenFingerprint, json);
      } catch {
        // On a read-only or full disk it gets one try. If that fails too, its sequence number shows the gap.
        this.#queue((options) => registry.report(json, options));
      }
    }
  }

  #send(): Promise<void> {
    const current = this.#current();
    // A replaced token may still be valid, and only it can send for an agent whom the new one does not name.
    const isReplaced = current.tokenFingerprint !== this.registry.tokenFingerprint;
    for (const registry of isReplaced ? [this.registry, current] : [current])
      this.#queue(async (options) => (await import('./send.js')).sendSpooled(this.folder, registry, options));
    return this.#sending;
  }

  /** What fails stays in the spool, for the next turn. */
  #queue(send: (options: { signal: AbortSignal; background: true }) => Promise<unknown>): void {
    const settled = (): void => undefined;
    this.#sending = this.#sending
      .then(() => send({ signal: this.#stop.signal, background: true }))
      .then(settled, settled);
  }
}
