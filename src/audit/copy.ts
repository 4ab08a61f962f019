// A copy of the record: an evidence export, zipped or not, or a monitor's folder.
import { parseCheckpoint } from '../log/checkpoint.js';
import { isObject } from '../snapshot/json.js';
import { digestOf, type Digest } from '../snapshot/snapshot.js';
import { Contents } from './evidence/contents.js';
import { FILES, snapshotLine } from './evidence/format.js';
import { MAX_CHECKPOINT_BYTES, MAX_LINE_BYTES, MAX_SNAPSHOT_LINE_BYTES } from './limits.js';
import { ReadAhead } from './read-ahead.js';
import { parseJson, unsound } from './record.js';
import { badEntry, type Replay } from './replay.js';
import type { Step } from './step.js';

export class LogCopy {
  private constructor(
    readonly contents: Contents,
    /** A signed note, which `feed` checks last. */
    readonly checkpoint: string,
  ) {}

  static async open(path: string): Promise<LogCopy> {
    const contents = await Contents.open(path);
    try {
      return new LogCopy(contents, (await contents.bytes(FILES.checkpoint, MAX_CHECKPOINT_BYTES)).toString());
    } catch (error) {
      contents.close();
      throw error;
    }
  }

  /**
   * Every entry up to the checkpoint, each verified. The copy is sound only if this runs to its end.
   * What follows the checkpoint stays unread in `lines`: a monitor may have stopped while it wrote.
   */
  async *feed(
    replay: Replay,
    lines = this.contents.lines(FILES.entries, MAX_LINE_BYTES),
  ): AsyncGenerator<Step> {
    const end = parseCheckpoint(this.checkpoint);
    if (!end) throw unsound(`${FILES.checkpoint} is not a checkpoint.`);
    const ahead = new ReadAhead(lines, end);
    do {
      const next = await ahead.take().catch((error: unknown) => {
        throw badEntry(replay.nextName, error);
      });
      yield replay.take(next);
    } while (replay.log.origin !== end.origin || replay.log.size < end.size);
    replay.notes.push(...replay.chain.checkPinned());
    replay.checkEnd(this.checkpoint);
  }

  async *snapshots(): AsyncGenerator<{ digest: Digest; bytes: Buffer }> {
    const lines = this.contents.lines(FILES.snapshots, MAX_SNAPSHOT_LINE_BYTES);
    for (let line; (line = await lines.take()) !== undefined;) yield parseSnapshotLine(line);
  }

  close(): void {
    this.contents.close();
  }
}

export function parseSnapshotLine(line: string): { digest: Digest; bytes: Buffer } {
  const value = parseJson(line);
  const bytes = Buffer.from(isObject(value) && typeof value.text === 'string' ? value.text : '');
  const digest = digestOf(bytes);
  if (snapshotLine(digest, bytes) !== line) throw unsound('A snapshot does not match its digest.');
  return { digest, bytes };
}
