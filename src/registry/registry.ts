import { Decisions } from './log/decisions.js';
import { Heads, type Head } from './log/heads.js';
import { Policies } from './log/policies.js';
import { Requests } from './requests/requests.js';
import { Statuses } from './statuses/statuses.js';
import { Streams } from './statuses/streams.js';
import { noRegistry, openExisting } from './store/existing.js';
import type { Location } from './store/location.js';
import type { Store } from './store/store.js';
import type { Db } from './store/tables.js';
import { Watcher, type Observed } from './store/watcher.js';
import { Tokens } from './tokens/tokens.js';
import { Usage } from './usage/usage.js';

/** The registry at one moment, for reading. */
export interface View {
  db: Db;
  head: Head;
  now: Date;
}

/** One replica's services, over one store. It knows nothing of HTTP routes. */
export class Registry {
  readonly watcher: Watcher;
  readonly heads: Heads;
  readonly tokens: Tokens;
  readonly requests: Requests;
  readonly decisions: Decisions;
  readonly policies: Policies;
  readonly statuses: Statuses;
  readonly streams: Streams;
  readonly usage: Usage;

  private constructor(
    readonly store: Store,
    readonly now: () => number,
  ) {
    this.watcher = new Watcher(store, now);
    this.heads = new Heads(store.db);
    this.tokens = new Tokens(store, now);
    this.requests = new Requests(store, this.heads, now);
    this.decisions = new Decisions(store, this.watcher, this.heads, now);
    this.policies = new Policies(store, this.watcher, this.heads, now);
    this.statuses = new Statuses(store.db, this.heads);
    this.usage = new Usage(store, this.heads, now);
    this.streams = new Streams(this.statuses, this.tokens, this.watcher, now);
  }

  static async open(location: Location, now: () => number = Date.now): Promise<Registry> {
    const store = await openExisting(location);
    if (!store) throw noRegistry(location);
    const registry = new Registry(store, now);
    try {
      await registry.watcher.read();
      return registry;
    } catch (error) {
      await registry.close();
      throw error;
    }
  }

  async view(state?: Observed): Promise<View> {
    const observed = state ?? (await this.watcher.read());
    return { db: this.store.db, head: await this.heads.at(observed), now: new Date(observed.at) };
  }

  async close(): Promise<void> {
    this.streams.close();
    await this.watcher.close();
    await this.store.close();
  }
}
