import { PARENT_CHECK_MS } from './limits.js';

/** Resolves on a signal, or when the parent process has died while something else holds its pipe open. */
export function whenStopped(): Promise<void> {
  const parent = process.ppid;
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => resolve());
    setInterval(() => {
      if (!isAlive(parent)) resolve();
    }, PARENT_CHECK_MS).unref();
  });
}

function isAlive(parent: number): boolean {
  // Elsewhere an orphan gets a new parent. Windows keeps the old number.
  if (process.platform !== 'win32') return process.ppid === parent;
  try {
    return process.kill(parent, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
