import { randomUUID } from 'node:crypto';
import { chmodSync, chownSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';

/** In one step. A link stays a link, and the file keeps its mode, and its owner when an administrator does it. */
export function replaceFile(path: string, text: string): void {
  const real = realpathSync(path);
  const { mode, uid, gid } = statSync(real);
  const partial = `${real}.${randomUUID()}`;
  try {
    writeFileSync(partial, text, { flag: 'wx', mode: 0o600, flush: true });
    if (process.getuid?.() === 0) chownSync(partial, uid, gid);
    chmodSync(partial, mode);
    renameSync(partial, real);
  } finally {
    rmSync(partial, { force: true });
  }
}
