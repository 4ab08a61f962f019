import { closeSync, openSync, readSync } from 'node:fs';
import { messageOf, UsageError } from '../trust/errors.js';

const CHUNK_BYTES = 64 * 1024;

/** A small file that a person may have saved, without its BOM. Undefined only when there is no such file. */
export function readTextIfPresent(path: string, maxBytes: number): string | undefined {
  let bytes: Buffer;
  try {
    bytes = readAtMost(path, maxBytes + 1);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}. Check the path and its permissions.`);
  }
  if (bytes.length > maxBytes) {
    throw new UsageError(`${path} is larger than ${maxBytes / 1024} KiB. Check that it is the right file.`);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(`${path} is not UTF-8 text. Save it again as UTF-8.`);
  }
}

export function readText(path: string, maxBytes: number): string {
  const text = readTextIfPresent(path, maxBytes);
  if (text === undefined) throw new UsageError(`There is no file ${path}. Check the path.`);
  return text;
}

// A pipe, such as a shell's <(…), has no size to ask for.
function readAtMost(path: string, limit: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const chunks: Buffer[] = [];
    for (let total = 0; total < limit;) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const count = readSync(descriptor, chunk);
      if (count === 0) break;
      chunks.push(chunk.subarray(0, count));
      total += count;
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(descriptor);
  }
}
