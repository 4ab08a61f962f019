// Keeps other threads busy with the signatures of the entries that the replay comes to next.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Checkpoint } from '../log/checkpoint.js';
import { readPolicy } from '../trust/policy.js';
import { checkAhead } from '../trust/verify-bundle.js';
import { FILES } from './evidence/format.js';
import type { Lines } from './evidence/lines.js';
import { READ_AHEAD_BYTES, READ_AHEAD_RUN_BYTES } from './limits.js';
import { parseEntryLine, unsound, type RecordedEntry } from './record.js';

/** It reads nothing past `end`, and keeps a fault back until its turn comes. */
export class ReadAhead {
  readonly #waiting: { recorded: RecordedEntry; checked: Promise<void>; length: number }[] = [];
  #length = 0;
  #origin = '';
  /** Why there is no further entry. */
  #stop: { error: unknown } | undefined;

  constructor(
    private readonly lines: Lines,
    private readonly end: Checkpoint,
  ) {}

  async take(): Promise<RecordedEntry> {
    // Waking a thread costs more than queueing for one that is awake, so entries go in runs.
    if (!this.#stop && this.#length <= READ_AHEAD_BYTES - READ_AHEAD_RUN_BYTES) {
      await this.#fill().catch((error: unknown) => (this.#stop = { error }));
      // Files are unpacked ahead only as the event loop turns.
      await nextTurn();
    }
    const next = this.#waiting.shift();
    if (!next) throw this.#stop?.error;
    this.#length -= next.length;
    await next.checked;
    return next.recorded;
  }

  async #fill(): Promise<void> {
    const read: { recorded: RecordedEntry; length: number }[] = [];
    try {
      while (!this.#stop && this.#length < READ_AHEAD_BYTES) {
        const line = await this.lines.take();
        if (line === undefined) throw missing();
        const recorded = parseEntryLine(line);
        read.push({ recorded, length: line.length });
        this.#length += line.length;
        const { index, kind, entry } = recorded;
        if (index === 0 && kind === 'policy') this.#origin = readPolicy(entry.envelope).log.origin;
        if (this.#origin === this.end.origin && index === this.end.size - 1) throw missing();
      }
    } finally {
      for (const { recorded, length } of read)
        this.#waiting.push({ recorded, length, checked: checkAhead(recorded.entry) });
    }
  }
}

function missing(): Error {
  return unsound(`It is missing: ${FILES.entries} ends before ${FILES.checkpoint} says it should.`);
}
