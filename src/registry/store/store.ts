import { Kysely } from 'kysely';
import type { Driver } from './driver.js';
import { GroupCommit } from './group-commit.js';
import type { Location } from './location.js';
import { migrate } from './migrate.js';
import { outageOf } from './outage.js';
import type { Row, TableShape } from './schema.js';
import type { Db, Tables } from './tables.js';
import { inTransaction } from './transaction.js';

/** One store over SQLite and PostgreSQL. */
export class Store {
  /** For reading. Inside `write`, use the handle that it gives: on SQLite this one would wait for ever. */
  readonly db: Db;
  readonly #writes: GroupCommit;

  private constructor(private readonly driver: Driver) {
    this.db = new Kysely<Tables>({ dialect: driver.dialect });
    this.#writes = new GroupCommit(this.db, driver);
  }

  /** Creates or upgrades the tables. */
  static async open(location: Location): Promise<Store> {
    let store: Store | undefined;
    try {
      const driver =
        location.database === undefined
          ? (await import('./sqlite.js')).sqliteDriver(location.data)
          : (await import('./postgres.js')).postgresDriver(location.database);
      store = new Store(driver);
      await migrate(store.db, driver);
      return store;
    } catch (error) {
      await store?.close();
      throw outageOf(error) ?? error;
    }
  }

  /**
   * Runs `work` atomically, while no other write runs on any replica, and resolves once it is durable.
   * `work` must wait for nothing but the handle that it is given.
   */
  write<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#writes.add(work);
  }

  /** For a restore or a move: one write that takes as long as it needs, whatever the hold. */
  writeAtLength<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#alone(this.driver.beginLongWrite, work);
  }

  /** `work` sees the database as of one moment, while writes go on. */
  readAtOnce<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#alone(this.driver.beginRead, work);
  }

  /** Inside one of the two above. */
  rowsOf(db: Db, table: TableShape): AsyncIterable<Row> {
    return this.driver.rowsOf(db, table);
  }

  #alone<T>(begin: (db: Db) => Promise<void>, work: (db: Db) => Promise<T>): Promise<T> {
    return inTransaction(this.db, begin, work).catch((error: unknown) => {
      throw outageOf(error) ?? error;
    });
  }

  async close(): Promise<void> {
    await this.#writes.drained();
    await this.db.destroy();
  }
}
