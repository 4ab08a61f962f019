import { chmod, mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { stringifyJson } from '../../json-text.js';
import { signInError } from './errors.js';
import type { Saved } from './grant.js';

const LOCK_POLL_MS = 50;

/** Only under the lock. A reader sees the old file or the new one, even after a crash. */
export async function save(file: string, saved: Saved): Promise<void> {
  const partial = `${file}.partial`;
  await writeFile(partial, stringifyJson(saved), { mode: 0o600, flush: true })
    .then(() => rename(partial, file))
    .catch(unwritable(file));
}

/** The holder's work has deadlines, and the lock of a process that died goes stale, so the wait ends. */
export async function whileLocked<T>(file: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const release = await acquire(file, signal).catch(unwritable(file));
  try {
    return await work();
  } finally {
    await release().catch(() => undefined);
  }
}

async function acquire(file: string, signal: AbortSignal): Promise<() => Promise<void>> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await chmod(dirname(file), 0o700);
  for (;;) {
    try {
      // A lock that is lost, as when a laptop sleeps, costs at worst a second sign-in.
      return await lock(file, { realpath: false, onCompromised: () => undefined });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      await pause(LOCK_POLL_MS, undefined, { signal });
    }
  }
}

function unwritable(file: string): (error: NodeJS.ErrnoException) => never {
  return ({ code = 'unknown' }) => {
    throw signInError(`tokens cannot be saved in ${dirname(file)} (${code}). Make that folder writable.`);
  };
}
