// The snapshots that one server's status names. Wherever the bytes come from, they must hash to the digest.
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { digestOf, hexOf, parseSnapshot, type Digest, type Snapshot } from '../../snapshot/snapshot.js';
import type { Refusal } from '../../trust/refusal.js';
import { RegistryError } from '../api/registry-error.js';
import { listFolder, readCached, removeCached, writeCached } from './cache-files.js';
import { asRefusal, type Follower } from './follower.js';
import { MIN_PRUNE_AGE_MS } from './limits.js';

export class Snapshots {
  /** Why the last one that failed could not be had. */
  failure: Refusal | undefined;
  readonly #parsed = new Map<Digest, Snapshot>();
  readonly #loading = new Map<Digest, Promise<void>>();
  readonly #delayed = new Set<Digest>();
  readonly #folder: string;

  constructor(private readonly follower: Follower) {
    this.#folder = follower.holdings.memory.snapshotFolder;
  }

  get(digest: Digest): Snapshot | undefined {
    return this.#parsed.get(digest);
  }

  /** Whether it is absent for a cause that passes, and not because the registry lacks it. */
  isDelayed(digest: Digest): boolean {
    return this.#delayed.has(digest);
  }

  /** Loads these and forgets the rest. It never rejects: one that fails stays absent. */
  async keep(wanted: readonly Digest[]): Promise<void> {
    for (const digest of this.#parsed.keys()) if (!wanted.includes(digest)) this.#parsed.delete(digest);
    this.#delayed.clear();
    await Promise.all(
      wanted.filter((digest) => !this.#parsed.has(digest)).map((digest) => this.#loadOnce(digest, wanted)),
    );
  }

  #loadOnce(digest: Digest, wanted: readonly Digest[]): Promise<void> {
    let loading = this.#loading.get(digest);
    if (!loading) {
      loading = this.#load(digest, wanted)
        .catch((error: unknown) => {
          this.failure = asRefusal(error);
          if (isOutage(this.failure.cause)) this.#delayed.add(digest);
        })
        .finally(() => this.#loading.delete(digest));
      this.#loading.set(digest, loading);
    }
    return loading;
  }

  async #load(digest: Digest, wanted: readonly Digest[]): Promise<void> {
    const path = join(this.#folder, fileOf(digest));
    const exported = this.follower.holdings.exports.flatMap(({ snapshots }) =>
      snapshots.map((text) => Buffer.from(text)),
    );
    const local = [readCached(path), ...exported].find((bytes) => bytes && digestOf(bytes) === digest);
    const bytes = local ?? (await this.follower.link.snapshot(digest));
    this.#parsed.set(digest, parseSnapshot(bytes));
    if (!local && (await writeCached(path, bytes))) await this.#prune(wanted.map(fileOf));
  }

  async #prune(wanted: string[]): Promise<void> {
    for (const name of listFolder(this.#folder).filter((file) => !wanted.includes(file))) {
      const path = join(this.#folder, name);
      const file = await stat(path).catch(() => undefined);
      if (file && Date.now() - file.mtimeMs > MIN_PRUNE_AGE_MS) await removeCached(path);
    }
  }
}

function isOutage(cause: unknown): boolean {
  return (
    cause instanceof RegistryError && (cause.status === 0 || cause.status === 429 || cause.status >= 500)
  );
}

function fileOf(digest: Digest): string {
  return `${hexOf(digest)}.json`;
}
