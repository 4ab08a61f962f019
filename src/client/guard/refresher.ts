import { REFRESH_DEADLINE_MS } from '../../mcp/limits.js';
import { sameJson, type JsonObject } from '../../snapshot/json.js';
import type { Inspector } from './inspector.js';
import { Reader, type Prober } from './reading.js';
import type { Upstream } from './upstream.js';
import type { Ruling } from './ruling.js';

/** A server may show each envelope other tools, so a refresh serves only requests with the one that it was made with. */
type Envelope = JsonObject | undefined;

interface Turn {
  envelope: Envelope;
  done: Promise<void>;
}

/** Decides when the server is read: one refresh at a time, shared where that is safe. */
export class Refresher {
  private readonly reader: Reader;
  private last: { ruling: Ruling; probers: Prober[]; envelope: Envelope; startedAt: number } | undefined;
  /** The first is under way, and the others have not begun. */
  private readonly turns: Turn[] = [];
  private outdated = true;

  constructor(
    private readonly upstream: Upstream,
    private readonly inspector: Inspector,
  ) {
    this.reader = new Reader(upstream, inspector);
  }

  get isOutdated(): boolean {
    return this.outdated;
  }

  /** The server said that a list changed. */
  outdate(): void {
    this.outdated = true;
  }

  /** Whether the terms let the last refresh stand in for a new one. */
  isRecent(ruling: Ruling, envelope: Envelope): boolean {
    const { last } = this;
    const { refresh } = ruling.terms;
    if (typeof refresh !== 'number' || this.outdated || this.turns.length > 0 || last?.ruling !== ruling)
      return false;
    return performance.now() - last.startedAt < refresh * 1000 && sameJson(last.envelope, envelope);
  }

  /** A refresh that begins after now. */
  next(envelope: Envelope): Promise<void> {
    const waiting = this.turns.find((turn, index) => index > 0 && sameJson(turn.envelope, envelope));
    if (waiting) return waiting.done;
    const run = (): Promise<void> => this.run(envelope);
    const done = this.turns.at(-1)?.done.then(run, run) ?? run();
    this.turns.push({ envelope, done });
    return done;
  }

  /** The refresh under way, unless the server has announced a change since it began. */
  current(envelope: Envelope): Promise<void> {
    const [running] = this.turns;
    return running && !this.outdated && sameJson(running.envelope, envelope)
      ? running.done
      : this.next(envelope);
  }

  private async run(envelope: Envelope): Promise<void> {
    const startedAt = performance.now();
    const steady = this.last?.ruling === this.inspector.ruling() ? this.last.probers : undefined;
    const { standing } = this.inspector;
    this.outdated = false;
    try {
      const inquire = this.upstream.inquireAs(envelope);
      const { shown, probers } = await inquire(REFRESH_DEADLINE_MS, (ask) => this.reader.read(ask, steady));
      this.inspector.show(shown);
      this.last = { ruling: this.inspector.ruling(), probers, envelope, startedAt };
      // The probes were chosen by terms that may no longer apply.
      if (this.inspector.standing !== standing) {
        this.last = undefined;
        this.outdate();
      }
    } catch (error) {
      this.last = undefined;
      this.inspector.glimpse(this.reader.arrived.flat());
      throw error;
    } finally {
      this.turns.shift();
    }
  }
}
