// How commands write files, so that every failure names its cause and the next step.
import { randomUUID } from 'node:crypto';
import { createWriteStream, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { open, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { writePrivateFile } from '../client/private-file.js';
import type { Location } from '../registry/store/location.js';
import { UsageError } from '../trust/errors.js';

type Explanation = [cause: string, next: string];

const FORBIDDEN: Explanation = ['permission is denied', 'Check its owner and mode, or name another place'];
const FULL: Explanation = ['the disk is full', 'Free some space, or name another place'];
const FILE_IN_THE_WAY: Explanation = ['a file stands where a folder is needed', 'Name another place'];
const EXPLANATIONS: Record<string, Explanation | undefined> = {
  EACCES: FORBIDDEN,
  EPERM: FORBIDDEN,
  ENOSPC: FULL,
  EDQUOT: FULL,
  ENOTDIR: FILE_IN_THE_WAY,
  EEXIST: ['it already exists', 'Remove it, or name another file'],
  EISDIR: ['it is a folder', 'Move that away, or name a file'],
  ENOENT: ['its folder does not exist', 'Create that, or name another place'],
  EROFS: ['the disk is read-only', 'Name another place'],
};
const UNEXPLAINED: Explanation = ['the system refused', 'Check the path and the disk'];

/** Runs `write`, which may be asynchronous, and explains what the file system refuses. Other errors pass. */
export function writing<Result>(path: string, write: () => Result): Result {
  const fail = (error: unknown): never => {
    throw explained(error as NodeJS.ErrnoException, path);
  };
  try {
    const result = write();
    return result instanceof Promise ? (result.catch(fail) as Result) : result;
  } catch (error) {
    return fail(error);
  }
}

/** For work that may create the folder of a SQLite registry. */
export function writingRegistry<Result>({ data }: Location, write: () => Result): Result {
  return data === undefined ? write() : writing(data, write);
}

/** Creates the folder if need be, and returns the file's path. */
export function saveIn(folder: string, name: string, content: string | Uint8Array): string {
  const path = join(folder, name);
  writing(path, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  });
  return path;
}

/** Never replaces a file. */
export function saveNewFile(path: string, text: string): void {
  writing(path, () => writeFileSync(path, text, { flag: 'wx' }));
}

export function savePrivateFile(path: string, text: string): void {
  writing(path, () => writePrivateFile(path, text));
}

/** The file appears whole or not at all, and only its owner can read it. A device or a pipe is written in place. */
export function streamToFile<Result>(
  path: string,
  fill: (file: Writable) => Promise<Result>,
): Promise<Result> {
  return writing(path, async () => {
    const found = await stat(path).catch(() => undefined);
    if (found?.isDirectory()) throw new UsageError(`${path} is a folder. Give the name of a file.`);
    return found && !found.isFile() ? fill(createWriteStream(path)) : fillThenRename(path, fill);
  });
}

async function fillThenRename<Result>(
  path: string,
  fill: (file: Writable) => Promise<Result>,
): Promise<Result> {
  const partial = `${path}.${randomUUID()}.partial`;
  const file = await open(partial, 'wx', 0o600);
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, () => {
      rmSync(partial, { force: true });
      process.kill(process.pid, signal);
    });
  }
  const stream = file.createWriteStream({ flush: true });
  try {
    const result = await fill(stream);
    await rename(partial, path);
    return result;
  } finally {
    stream.destroy();
    await rm(partial, { force: true });
  }
}

function explained(error: NodeJS.ErrnoException, wanted: string): Error {
  const { code = '', syscall, path } = error;
  // A socket's errors name a system call too, but never a path.
  const isAboutFiles = path !== undefined || ['ENOSPC', 'EDQUOT', 'EFBIG', 'EIO'].includes(code);
  if (syscall === undefined || !isAboutFiles) return error;
  const [cause, next] =
    code === 'EEXIST' && syscall === 'mkdir' ? FILE_IN_THE_WAY : (EXPLANATIONS[code] ?? UNEXPLAINED);
  // What failed may lie elsewhere, such as a folder above the file, or its backup.
  const place = path === undefined || path.startsWith(wanted) ? wanted : path;
  return new UsageError(`Cannot write ${place}: ${cause} (${code}). ${next}.`);
}
