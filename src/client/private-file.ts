import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/** Creates a folder, and any above it, that only its owner can enter. */
export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Replaces a file atomically. Only its owner can read it. */
export function writePrivateFile(path: string, content: string | Buffer): void {
  makePrivateFolder(dirname(path));
  // Not write-file-atomic, which would hook the signals of an application that hosts a guard.
  const partial = `${path}.${randomUUID()}`;
  try {
    writeFileSync(partial, content, { flag: 'wx', mode: 0o600, flush: true });
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
}
