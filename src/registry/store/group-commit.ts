// Writes that arrive together share one transaction, and so one flush to disk. Each still fails alone.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { CompiledQuery } from 'kysely';
import { Failure } from '../failure.js';
import { MAX_WAITING_WRITES, MAX_WRITES_PER_COMMIT } from '../limits.js';
import type { Driver } from './driver.js';
import { checkNotMoving, stateOf } from './hold.js';
import type { Db } from './tables.js';
import { inTransaction } from './transaction.js';

const SAVEPOINT = CompiledQuery.raw('savepoint one_write');
const RELEASE = CompiledQuery.raw('release savepoint one_write');
const UNDO = CompiledQuery.raw('rollback to savepoint one_write');

interface Write {
  work: (db: Db) => Promise<unknown>;
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

export class GroupCommit {
  readonly #waiting: Write[] = [];
  #running: Promise<void> | undefined;

  constructor(
    private readonly db: Db,
    private readonly driver: Driver,
  ) {}

  add<T>(work: (db: Db) => Promise<T>): Promise<T> {
    if (this.#waiting.length >= MAX_WAITING_WRITES) {
      return Promise.reject(new Failure(429, 'busy', 'Too many writes are waiting. Try again shortly.', 1));
    }
    return new Promise((resolve, reject) => {
      this.#waiting.push({ work, resolve: resolve as Write['resolve'], reject });
      this.#running ??= this.#run();
    });
  }

  async drained(): Promise<void> {
    await this.#running;
  }

  async #run(): Promise<void> {
    while (this.#waiting.length > 0) {
      await nextTurn();
      await this.#commit(this.#waiting.splice(0, MAX_WRITES_PER_COMMIT));
    }
    this.#running = undefined;
  }

  async #commit(writes: Write[]): Promise<void> {
    try {
      const answers = await inTransaction(this.db, this.driver.beginWrite, async (db) => {
        checkNotMoving(await stateOf(db));
        const pending = [];
        for (const write of writes) pending.push(await attempt(db, write));
        return pending;
      });
      for (const answer of answers) answer();
    } catch (error) {
      for (const write of writes) write.reject(error);
    }
  }
}

/** Gives the answer to send after the commit: until then, even a refusal may rest on what is not yet durable. */
async function attempt(db: Db, { work, resolve, reject }: Write): Promise<() => void> {
  await db.executeQuery(SAVEPOINT);
  try {
    const value = await work(db);
    await db.executeQuery(RELEASE);
    return () => resolve(value);
  } catch (error) {
    await db.executeQuery(UNDO).catch(() => {
      throw error;
    });
    await db.executeQuery(RELEASE);
    return () => reject(error);
  }
}
