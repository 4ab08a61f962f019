import type { Db } from './store/tables.js';

/** Work that joins another's write: it commits with it, and undoes it by throwing. */
export class Hook<Event> {
  readonly #actions: ((db: Db, event: Event) => Promise<void>)[] = [];

  add(action: (db: Db, event: Event) => Promise<void>): void {
    this.#actions.push(action);
  }

  async run(db: Db, event: Event): Promise<void> {
    for (const action of this.#actions) await action(db, event);
  }
}
