/** Node fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Waits for background work, at most this long. Its timer keeps the process alive meanwhile, as that work does not. */
export async function waitFor(work: Promise<unknown>, milliseconds: number): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  try {
    await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, milliseconds)))]);
  } finally {
    clearTimeout(timer);
  }
}

/** A random delay, so that many guards do not act in step. */
export function between(least: number, most: number): number {
  return least + Math.random() * (most - least);
}
