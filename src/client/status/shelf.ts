import { join } from 'node:path';
import { fileNameFor, listFolder, readCached, removeCached, writeCached } from './cache-files.js';
import { MAX_LISTINGS } from './limits.js';

/**
 * A folder of records that many processes share with no lock. A record is named by its hash and never changes,
 * and a writer removes only the records that its own replaces. So a race leaves two records, and never the older alone.
 */
export class Shelf<Stored> {
  readonly #records = new Map<string, Stored>();
  /** Replaced in this process, though perhaps still on a disk that is read-only. */
  readonly #replaced = new Set<string>();

  constructor(private readonly folder: string) {}

  /** What this process knows, with no I/O. */
  get records(): Stored[] {
    return [...this.#records.values()];
  }

  pathOf(record: Stored): string {
    return join(this.folder, nameOf(JSON.stringify(record)));
  }

  /** Adds what other processes have written. A damaged file counts as absent. */
  read(): void {
    for (let listing = 0; listing < MAX_LISTINGS; listing++) {
      const names = new Set(listFolder(this.folder).filter((name) => name.endsWith('.json')));
      for (const name of this.#replaced) if (!names.has(name)) this.#replaced.delete(name);
      let vanished = false;
      for (const name of names) {
        if (this.#records.has(name) || this.#replaced.has(name)) continue;
        const bytes = readCached(join(this.folder, name));
        if (!bytes) vanished = true;
        else if (nameOf(bytes) === name) this.#records.set(name, JSON.parse(bytes.toString()) as Stored);
      }
      // A file that vanished was replaced by one that this listing missed.
      if (!vanished) return;
    }
  }

  /** Takes effect in this process at once. The promise is for the disk, and never rejects. */
  async put(record: Stored, replaces: (other: Stored) => boolean): Promise<void> {
    const text = JSON.stringify(record);
    const name = nameOf(text);
    const replaced = [...this.#records]
      .filter(([key, other]) => key !== name && replaces(other))
      .map(([key]) => key);
    const known = this.#records.has(name);
    if (known && replaced.length === 0) return;
    if (!known) this.#records.set(name, record);
    for (const key of replaced) {
      this.#records.delete(key);
      this.#replaced.add(key);
    }
    if (!(await writeCached(join(this.folder, name), Buffer.from(text)))) return;
    await Promise.all(replaced.map((key) => removeCached(join(this.folder, key))));
  }
}

/** Every process breaks a tie alike. Otherwise each of two could remove the record that the other kept. */
export function bestOf<Stored>(
  records: [Stored, ...Stored[]],
  compare: (a: Stored, b: Stored) => number,
): Stored {
  return records.reduce((best, other) => {
    const order = compare(other, best);
    return order > 0 || (order === 0 && JSON.stringify(other) > JSON.stringify(best)) ? other : best;
  });
}

function nameOf(content: string | Buffer): string {
  return `${fileNameFor(content)}.json`;
}
