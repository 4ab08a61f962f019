import { itemId } from '../../snapshot/item.js';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { valueOf, type LiveItem, type PromptArguments } from '../../snapshot/live.js';
import type { Uncaptured } from '../../snapshot/snapshot.js';
import { documentItem, documentKindOf, isComplete, promptContent, type DocumentKind } from '../answers.js';
import { ServerError } from '../exchange.js';
import { DeadlineError, type Inquire } from '../inquiry.js';
import { MAX_PINNED_RESOURCES, PROBE_DEADLINE_MS, REFRESH_DEADLINE_MS } from '../limits.js';
import { isName, LIST_KINDS, Lister, NO_ITEMS, offers } from '../lists.js';
import { objectAt } from '../protocol.js';
import type { Failures } from './assemble.js';

/** Reads a server's metadata over one open connection. What it cannot read, it notes in `failures` and leaves alone. */
export class Survey {
  constructor(
    private readonly inquire: Inquire,
    private readonly failures: Failures,
  ) {}

  async lists(capabilities: JsonObject | undefined): Promise<LiveItem[]> {
    const items: LiveItem[] = [];
    for (const kind of LIST_KINDS.filter((listed) => offers(capabilities, listed))) {
      const listed = await this.inquire(REFRESH_DEADLINE_MS, (ask) => new Lister(kind).list(ask)).catch(
        (error: unknown) => {
          // Listing resources often needs a back end that the capturing machine lacks, and they are optional.
          if (kind === 'resource') return NO_ITEMS;
          throw error;
        },
      );
      if (kind !== 'resource' || listed.length <= MAX_PINNED_RESOURCES) items.push(...listed);
    }
    return items;
  }

  /** The HTML and the skill files that `listed` names. */
  async documents(listed: readonly LiveItem[]): Promise<LiveItem[]> {
    const items: LiveItem[] = [];
    for (const [uri, kind] of new Map(listed.flatMap((item) => this.documentsNamedBy(item)))) {
      const id = itemId({ kind, name: uri });
      const result = await this.fetch(id, REFRESH_DEADLINE_MS, 'resources/read', { uri });
      if (result) items.push(documentItem(kind, uri, result));
      else this.fail(id, 'failed');
    }
    return items;
  }

  /** A prompt's content for each set of arguments that the server accepts. */
  async contents({ id, name }: LiveItem, argumentSets: PromptArguments[]): Promise<LiveItem[]> {
    const items: LiveItem[] = [];
    for (const given of argumentSets) {
      const result = await this.fetch(id, PROBE_DEADLINE_MS, 'prompts/get', { name, arguments: given });
      if (result) items.push(promptContent(name, given, result));
    }
    if (items.length === 0) this.fail(id, 'failed');
    return items;
  }

  private documentsNamedBy(item: LiveItem): [string, DocumentKind][] {
    if (item.kind === 'skill') {
      const { resources } = valueOf(item) as JsonObject;
      if (!Array.isArray(resources)) this.fail(item.id, 'unstable');
      if (!Array.isArray(resources) || this.failures.has(item.id)) return [];
      const uris = resources.map((file) => (isObject(file) ? file.uri : undefined));
      return [item.name, ...uris].filter(isName).map((uri) => [uri, 'skillFile']);
    }
    const meta = item.kind === 'tool' ? objectAt(valueOf(item), '_meta') : {};
    const uris = [
      objectAt(meta, 'ui').resourceUri,
      meta['ui/resourceUri'],
      meta['openai/outputTemplate'],
    ].filter(isName);
    const kind = item.kind === 'resource' ? documentKindOf(item.name) : undefined;
    return kind ? [[item.name, kind]] : uris.map((uri) => [uri, 'ui']);
  }

  private async fetch(
    id: string,
    deadlineMs: number,
    method: string,
    params: JsonObject,
  ): Promise<JsonObject | undefined> {
    if (this.failures.has(id)) return undefined;
    try {
      const result = await this.inquire(deadlineMs, (ask) => ask(method, params));
      return isComplete(result) ? result : undefined;
    } catch (error) {
      if (error instanceof ServerError) return undefined;
      if (!(error instanceof DeadlineError)) throw error;
      this.fail(id, 'slow');
      // A server that answers in turn is still at work, and would make the next item look slow too.
      await this.inquire(REFRESH_DEADLINE_MS, (ask) => ask('tools/list')).catch(() => undefined);
      return undefined;
    }
  }

  private fail(id: string, cause: Uncaptured['cause']): void {
    if (!this.failures.has(id)) this.failures.set(id, cause);
  }
}
