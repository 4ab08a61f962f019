// The cache only spares work and carries memory across restarts. A guard runs without it, so no failure here is an error.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { digestOf, hexOf } from '../../snapshot/snapshot.js';

const writes = new Map<string, Promise<boolean>>();

/** Safe in any file system, whatever its case rules and reserved names. */
export function fileNameFor(content: string | Buffer): string {
  return hexOf(digestOf(Buffer.from(content)), 32);
}

export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

export function readCached(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

/** Whether the file is now on disk. A name stands for its content, so the guards of one process share a write. */
export function writeCached(path: string, content: Buffer): Promise<boolean> {
  let write = writes.get(path);
  if (!write) writes.set(path, (write = writeWhole(path, content).finally(() => writes.delete(path))));
  return write;
}

// Not write-file-atomic, which would hook the signals of the host application.
async function writeWhole(path: string, content: Buffer): Promise<boolean> {
  if (readCached(path)?.equals(content)) return true;
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, content, { mode: 0o600, flush: true });
    await rename(draft, path);
    return true;
  } catch {
    await removeCached(draft);
    return false;
  }
}

export async function removeCached(path: string): Promise<void> {
  await rm(path, { force: true }).catch(() => undefined);
}
