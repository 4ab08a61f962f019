// What the auditor holds from an earlier day: a checkpoint, or a whole copy of the record.
import { open, stat } from 'node:fs/promises';
import { readText } from '../../client/text-file.js';
import { parseCheckpoint, type Checkpoint } from '../../log/checkpoint.js';
import { UsageError } from '../../trust/errors.js';
import { Refusal } from '../../trust/refusal.js';
import { LogCopy } from '../copy.js';
import { MAX_CHECKPOINT_BYTES, MAX_LINE_BYTES } from '../limits.js';
import { unsound } from '../record.js';
import type { Replay } from '../replay.js';
import { FILES } from './format.js';
import type { Lines } from './lines.js';

export interface Since {
  /** A signed note. */
  checkpoint: string;
  /** A checkpoint fixes the entries and their order. An earlier copy also fixes the times that they were logged. */
  entries?: Lines;
  close?(): void;
}

export async function readSince(path: string): Promise<Since> {
  if (await isCopy(path)) {
    const copy = await LogCopy.open(path);
    const entries = copy.contents.lines(FILES.entries, MAX_LINE_BYTES);
    return { checkpoint: copy.checkpoint, entries, close: () => copy.close() };
  }
  // Mail and editors change line ends and the space around the text.
  const lines = readText(path, MAX_CHECKPOINT_BYTES).trim().split('\n');
  const checkpoint = `${lines.map((line) => line.trim()).join('\n')}\n`;
  if (parseCheckpoint(checkpoint)) return { checkpoint };
  throw new UsageError(
    `${path} is not a checkpoint. Give an earlier export, a monitor's folder, or the ${FILES.checkpoint} from either.`,
  );
}

export function checkExtends(replay: Replay, note: string): Checkpoint {
  const earlier = replay.openCheckpoint(note);
  if (!earlier)
    throw unsound("The earlier checkpoint is not signed by any log key that this record's policies name.");
  const log = replay.logs.find(({ origin }) => origin === earlier.origin);
  if (log?.extends(earlier)) return earlier;
  const fault =
    !log || log.size >= earlier.size
      ? 'its history has been rewritten'
      : `it ends after ${log.size} entries of that log. The export is older than the checkpoint, or entries have been removed`;
  throw new Refusal(
    'forked',
    `The export does not extend the earlier checkpoint of ${earlier.size} entries: ${fault}.`,
  );
}

async function isCopy(path: string): Promise<boolean> {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile()) return found?.isDirectory() ?? false;
  const file = await open(path);
  try {
    return (await file.read(Buffer.alloc(2), 0, 2)).buffer.toString() === 'PK';
  } finally {
    await file.close();
  }
}
