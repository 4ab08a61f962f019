// What one refresh fetches: the tools, the prompts and the signed probes.
import { isComplete, promptContent, readDiscovery } from '../../mcp/answers.js';
import { ConnectionError } from '../../mcp/connection.js';
import { ServerError } from '../../mcp/exchange.js';
import type { Ask } from '../../mcp/inquiry.js';
import { Lister, NO_ITEMS, offers } from '../../mcp/lists.js';
import { Repeat } from '../../mcp/repeat.js';
import type { LiveItem } from '../../snapshot/live.js';
import type { Inspector, Shown } from './inspector.js';
import type { Upstream } from './upstream.js';
import { signedProbes, type Probe } from './ruling.js';

/** A signed probe, with what it last returned. */
export class Prober {
  private readonly repeat = new Repeat<LiveItem>();

  constructor(readonly probe: Probe) {}

  async fetch(ask: Ask): Promise<LiveItem> {
    const { name, arguments: given } = this.probe;
    const result = await ask('prompts/get', { name, arguments: given }).catch((error: unknown) => {
      if (!(error instanceof ServerError)) throw error;
    });
    if (result && isComplete(result))
      return this.repeat.read(result, result, () => promptContent(name, given, result));
    throw new ConnectionError(
      'unreachable',
      'A pinned prompt gave no content. If it often fails, an approver can exclude it or choose `--refresh lists`.',
    );
  }
}

export interface Reading {
  shown: Shown;
  probers: Prober[];
}

export class Reader {
  /** What the reading under way has got so far. It counts even if the rest never comes. */
  arrived: (readonly LiveItem[] | LiveItem)[] = [];
  private readonly tools = new Lister('tool');
  private readonly prompts = new Lister('prompt');

  constructor(
    private readonly upstream: Upstream,
    private readonly inspector: Inspector,
  ) {}

  /** `steady` are the probes of the last reading, while its ruling stands. They go out along with the lists. */
  async read(ask: Ask, steady: Prober[] | undefined): Promise<Reading> {
    const before = this.inspector.shown;
    const arrived: Reader['arrived'] = (this.arrived = []);
    const note = <T extends readonly LiveItem[] | LiveItem>(answer: T): T => {
      arrived.push(answer);
      return answer;
    };
    const [tools, prompts, ...early] = await Promise.all([
      this.tools.list(ask).then(note),
      offers(this.upstream.handshake?.capabilities, 'prompt') ? this.prompts.list(ask).then(note) : NO_ITEMS,
      // The prompt may be gone from the list. If it is still there, it is asked for again below.
      ...(steady ?? []).map((prober) => prober.fetch(ask).then(note, () => undefined)),
    ]);
    const sameLists = tools === before.tools && prompts === before.prompts;
    if (steady && sameLists && early.every((content, index) => content === before.probed[index])) {
      return { shown: this.inspector.shown, probers: steady };
    }

    const listed = new Set(prompts.map(({ id }) => id));
    const probers = (steady ?? []).filter(({ probe }, index) => early[index] && listed.has(probe.id));
    const probed = early.filter((content) => content !== undefined).filter(({ id }) => listed.has(id));
    const handshake =
      before.tools && !sameLists ? await this.handshakeNow(ask).then(note) : this.inspector.shown.handshake;
    // Content can rule out one approval, and the next may sign other probes.
    for (;;) {
      const shown = { handshake, tools, prompts, probed: [...probed] };
      const ruling = this.inspector.preview(shown);
      const done = new Set(probers.map(({ probe }) => JSON.stringify(probe)));
      const wanted = ruling.terms.refresh === 'lists' ? [] : signedProbes(ruling, prompts);
      const more = [...new Map(wanted.map((probe) => [JSON.stringify(probe), probe]))]
        .filter(([key]) => !done.has(key))
        .map(([, probe]) => new Prober(probe));
      if (more.length === 0) return { shown, probers };
      probers.push(...more);
      probed.push(...(await Promise.all(more.map((prober) => prober.fetch(ask).then(note)))));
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
