// How a replica learns what any replica wrote. Nothing is served from memory without a look at the state row.
import { EventEmitter } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { sql, type CompiledQuery } from 'kysely';
import { MAX_MISSED_POLLS, POLL_MS } from '../limits.js';
import { checkNotMoving, lostState, wentBack } from './hold.js';
import { checkSchemaVersion } from './migrate.js';
import type { Store } from './store.js';
import type { State } from './tables.js';

export interface Observed extends State {
  /** A time at which the state was no newer than this. A status may claim no later one. */
  at: number;
  /** The statement of the newest entry. */
  newest: string | null;
}

interface Events {
  change: [state: Observed, previous: Observed];
  /** Repeats for as long as the database does not answer. */
  outage: [];
}

export class Watcher extends EventEmitter<Events> {
  readonly #query: CompiledQuery<Omit<Observed, 'at'> & { version: number }>;
  #latest: Observed | undefined;
  #previousRead: Promise<unknown> = Promise.resolve();
  #nextRead: Promise<Observed> | undefined;
  #missedPolls = 0;
  #rollback: 'seen' | 'held' | undefined;
  readonly #timer = setInterval(() => this.#poll(), POLL_MS).unref();

  constructor(
    private readonly store: Store,
    private readonly now: () => number,
  ) {
    super();
    const newest = sql<
      string | null
    >`(select statement_id from entries where entries.position = state.entries - 1)`;
    this.#query = store.db
      .selectFrom(['state', 'schema_version'])
      .selectAll()
      .select(newest.as('newest'))
      // PostgreSQL would expect millions of rows, and compile the query to machine code each time.
      .limit(1)
      .compile();
  }

  /** The state as of some moment after this call. Callers that arrive together share one query. */
  read(): Promise<Observed> {
    if (!this.#nextRead) {
      this.#nextRead = this.#readAfter(this.#previousRead);
      this.#previousRead = this.#nextRead.catch(() => undefined);
    }
    return this.#nextRead;
  }

  /** Tells the listeners of a change now, and not at the next poll. */
  wake(): void {
    void this.read();
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#previousRead;
  }

  async #readAfter(previousRead: Promise<unknown>): Promise<Observed> {
    await previousRead;
    await nextTurn();
    this.#nextRead = undefined;
    const at = this.now();
    const row = (await this.store.db.executeQuery(this.#query)).rows[0] ?? lostState();
    checkSchemaVersion(row.version);
    checkNotMoving(row);
    const previous = this.#latest;
    if (previous && !(await this.#stillHolds(row, previous))) this.#rollback ??= 'seen';
    if (this.#rollback) await this.#refuseRollback();
    const state = (this.#latest = { ...row, at });
    this.#missedPolls = 0;
    if (
      previous &&
      (previous.entries !== state.entries || previous.token_revocations !== state.token_revocations)
    ) {
      this.emit('change', state, previous);
    }
    return state;
  }

  /** Its size alone would not show a log that went back, and grew again while this replica was cut off. */
  async #stillHolds(state: Omit<Observed, 'at'>, { entries, newest }: Observed): Promise<boolean> {
    if (state.entries <= entries) return state.entries === entries && state.newest === newest;
    const query = this.store.db
      .selectFrom('entries')
      .select('statement_id')
      .where('position', '=', entries - 1);
    return ((await query.executeTakeFirst())?.statement_id ?? null) === newest;
  }

  /**
   * A standby that lagged has taken over, or someone put old files back. All replicas must stop before they fork
   * the log. This one stays stopped, because its caches hold entries that are gone.
   */
  async #refuseRollback(): Promise<never> {
    if (this.#rollback === 'seen') {
      await this.store.write((db) =>
        db.updateTable('state').set({ hold: 'restored' }).where('hold', 'is', null).execute(),
      );
    }
    this.#rollback = 'held';
    throw wentBack();
  }

  #poll(): void {
    if (this.#missedPolls++ >= MAX_MISSED_POLLS) this.emit('outage');
    this.wake();
  }
}
