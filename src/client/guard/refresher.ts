import { isComplete, promptContent, readDiscovery } from '../../mcp/answers.js';
import { ConnectionError } from '../../mcp/connection.js';
import type { Ask } from '../../mcp/inquiry.js';
import { REFRESH_DEADLINE_MS } from '../../mcp/limits.js';
import { Lister, NO_ITEMS, offers } from '../../mcp/lists.js';
import { Repeat } from '../../mcp/repeat.js';
import type { LiveItem } from '../../snapshot/live.js';
import type { Inspector, Shown } from './inspector.js';
import type { Upstream } from './upstream.js';
import { signedProbes, type Probe, type Verdict } from './verdict.js';

/** A signed probe, with what it last returned. */
class Prober {
  private readonly repeat = new Repeat<LiveItem>();

  constructor(readonly probe: Probe) {}

  async fetch(ask: Ask): Promise<LiveItem> {
    const { name, arguments: given } = this.probe;
    const result = await ask('prompts/get', { name, arguments: given });
    if (!isComplete(result))
      throw new ConnectionError('unreachable', 'A pinned prompt did not give its content.');
    return this.repeat.read(result, result, () => promptContent(name, given, result));
  }
}

export function replay(probe: Probe, ask: Ask): Promise<LiveItem> {
  return new Prober(probe).fetch(ask);
}

/** Fetches the tools, the prompts and the signed probes, one refresh at a time, and shows them to the inspector. */
export class Refresher {
  private readonly tools = new Lister('tool');
  private readonly prompts = new Lister('prompt');
  /** The probes of the last refresh. They are sent along with the lists while its verdict stands. */
  private last: { verdict: Verdict; probers: Prober[]; startedAt: number } | undefined;
  private running: Promise<void> | undefined;
  private queued: Promise<void> | undefined;
  private outdated = true;

  constructor(
    private readonly upstream: Upstream,
    private readonly inspector: Inspector,
  ) {}

  get isOutdated(): boolean {
    return this.outdated;
  }

  /** The server said that a list changed. */
  outdate(): void {
    this.outdated = true;
  }

  /** Whether the terms let the last refresh stand in for a new one. */
  isRecent(verdict: Verdict): boolean {
    const { refresh } = verdict.terms;
    if (typeof refresh !== 'number' || this.outdated || this.running || this.last?.verdict !== verdict)
      return false;
    return performance.now() - this.last.startedAt < refresh * 1000;
  }

  /** A refresh that begins after now. */
  next(): Promise<void> {
    if (this.queued) return this.queued;
    if (!this.running) return (this.running = this.run());
    const start = (): Promise<void> => {
      this.queued = undefined;
      return (this.running = this.run());
    };
    return (this.queued = this.running.then(start, start));
  }

  /** The refresh under way, unless the server has announced a change since it began. */
  current(): Promise<void> {
    return this.running && !this.outdated ? this.running : this.next();
  }

  private async run(): Promise<void> {
    const startedAt = performance.now();
    this.outdated = false;
    try {
      const { shown, probers } = await this.upstream.inquire(REFRESH_DEADLINE_MS, (ask) => this.fetch(ask));
      this.inspector.show(shown);
      this.last = { verdict: this.inspector.verdict(), probers, startedAt };
    } catch (error) {
      this.last = undefined;
      throw error;
    } finally {
      this.running = undefined;
    }
  }

  private async fetch(ask: Ask): Promise<{ shown: Shown; probers: Prober[] }> {
    const before = this.inspector.shown;
    const steady = this.last?.verdict === this.inspector.verdict() ? this.last.probers : undefined;
    const [tools, prompts, ...early] = await Promise.all([
      this.tools.list(ask),
      offers(this.upstream.handshake?.capabilities, 'prompt') ? this.prompts.list(ask) : NO_ITEMS,
      // The prompt may be gone from the list. If it is still there, it is asked for again below.
      ...(steady ?? []).map((prober) => prober.fetch(ask).catch(() => undefined)),
    ]);
    const sameLists = tools === before.tools && prompts === before.prompts;
    if (steady && sameLists && early.every((content, index) => content === before.probed[index])) {
      return { shown: this.inspector.shown, probers: steady };
    }

    // What was fetched counts, even if the server would not say it twice.
    const listed = new Set(prompts.map(({ id }) => id));
    const probers = (steady ?? []).filter(({ probe }, index) => early[index] && listed.has(probe.id));
    const probed = early.filter((content) => content !== undefined).filter(({ id }) => listed.has(id));
    const handshake =
      before.tools && !sameLists ? await this.handshakeNow(ask) : this.inspector.shown.handshake;
    // Content can rule out one approval, and the next may sign other probes.
    for (;;) {
      const shown = { handshake, tools, prompts, probed: [...probed] };
      const verdict = this.inspector.preview(shown);
      const done = new Set(probers.map(({ probe }) => JSON.stringify(probe)));
      const wanted = verdict.terms.refresh === 'lists' ? [] : signedProbes(verdict, prompts);
      const more = [...new Map(wanted.map((probe) => [JSON.stringify(probe), probe]))]
        .filter(([key]) => !done.has(key))
        .map(([, probe]) => new Prober(probe));
      if (more.length === 0) return { shown, probers };
      probers.push(...more);
      probed.push(...(await Promise.all(more.map((prober) => prober.fetch(ask)))));
    }
  }

  /** In the second era a server can be replaced under a connection, and its instructions with it. */
  private async handshakeNow(ask: Ask): Promise<readonly LiveItem[]> {
    const { envelope, bridged, handshake } = this.upstream;
    if (!envelope || bridged || !handshake?.capabilities) return this.inspector.shown.handshake;
    this.upstream.handshake = readDiscovery(await ask('server/discover'));
    return this.upstream.handshake.items;
  }
}
