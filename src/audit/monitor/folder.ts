// The monitor's copy. The checkpoint is written last, so whatever follows it in a file was never vouched for.
import { existsSync } from 'node:fs';
import { open, readdir, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { makePrivateFolder, writePrivateFile } from '../../client/private-file.js';
import type { Digest } from '../../snapshot/snapshot.js';
import { UsageError } from '../../trust/errors.js';
import { LogCopy } from '../copy.js';
import { FILES, snapshotLine, stepLine } from '../evidence/format.js';
import type { Replay } from '../replay.js';
import type { Step } from '../step.js';

/** Every checkpoint that the monitor accepted, with when it saw it. */
const CHECKPOINTS = 'checkpoints.ndjson';
const APPENDED = [FILES.entries, FILES.snapshots, CHECKPOINTS];
export const LOCK = 'monitor.lock';

export class MonitorFolder {
  /** A signed note. */
  checkpoint: string | undefined;
  readonly #snapshots = new Set<Digest>();

  constructor(readonly path: string) {}

  /** Verifies the copy again, and gives each of its steps. */
  async *load(replay: Replay): AsyncGenerator<Step> {
    await this.#checkOurs();
    const lengths = { [FILES.entries]: 0, [FILES.snapshots]: 0 };
    if (existsSync(this.#pathOf(FILES.checkpoint))) {
      const copy = await LogCopy.open(this.path);
      try {
        for await (const step of copy.feed(replay)) {
          lengths[FILES.entries] += Buffer.byteLength(stepLine(step)) + 1;
          yield step;
        }
        for await (const { digest, bytes } of copy.snapshots()) {
          lengths[FILES.snapshots] += Buffer.byteLength(snapshotLine(digest, bytes)) + 1;
          this.#snapshots.add(digest);
        }
        this.checkpoint = copy.checkpoint;
      } finally {
        copy.close();
      }
    }
    for (const [name, length] of Object.entries(lengths)) await truncate(this.#pathOf(name), length);
  }

  hasSnapshot(digest: Digest): boolean {
    return this.#snapshots.has(digest);
  }

  async addSnapshot(digest: Digest, bytes: Buffer): Promise<void> {
    await this.#append(FILES.snapshots, `${snapshotLine(digest, bytes)}\n`);
    this.#snapshots.add(digest);
  }

  async addSteps(steps: Step[]): Promise<void> {
    await this.#append(FILES.entries, steps.map((step) => `${stepLine(step)}\n`).join(''));
  }

  async commit(checkpoint: string): Promise<void> {
    await this.#append(CHECKPOINTS, `${JSON.stringify({ seenAt: new Date(), checkpoint })}\n`);
    for (const name of APPENDED) await this.#append(name, '', true);
    writePrivateFile(this.#pathOf(FILES.checkpoint), checkpoint);
    this.checkpoint = checkpoint;
  }

  /** Returns the path of the file that holds the newest finding alone. */
  async saveEvidence(evidence: object): Promise<string> {
    await this.#append('findings.ndjson', `${JSON.stringify(evidence)}\n`, true);
    const path = this.#pathOf('finding.json');
    writePrivateFile(path, `${JSON.stringify(evidence, null, 2)}\n`);
    return path;
  }

  /** It cuts files short, so it must never be given a folder that holds someone else's. */
  async #checkOurs(): Promise<void> {
    makePrivateFolder(this.path);
    const names = await readdir(this.path);
    if (
      !names.includes(CHECKPOINTS) &&
      names.some((name) => ![LOCK, 'lost+found', '.DS_Store'].includes(name))
    ) {
      throw new UsageError(`${this.path} holds other files. Give the monitor a folder of its own.`);
    }
    for (const name of APPENDED.toReversed()) await this.#append(name, '');
  }

  async #append(name: string, text: string, flush = false): Promise<void> {
    const file = await open(this.#pathOf(name), 'a', 0o600);
    try {
      await file.appendFile(text);
      if (flush) await file.sync();
    } finally {
      await file.close();
    }
  }

  #pathOf(name: string): string {
    return join(this.path, name);
  }
}
