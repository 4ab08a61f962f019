import type { FastifyInstance } from 'fastify';

interface Upkeep {
  everyMs: number;
  /** What the log says when a run fails. The next run tries again. */
  failure: string;
  /** A long run ends early once `stop` aborts. */
  run: (stop: AbortSignal) => Promise<void>;
}

/** Runs once the app listens, and then at intervals, never twice at once. Closing waits for a run under way. */
export function keepUp(app: FastifyInstance, { everyMs, failure, run }: Upkeep): void {
  const stopping = new AbortController();
  let running: Promise<void> | undefined;
  const start = (): void => {
    running ??= run(stopping.signal)
      // A driver's message may carry the values of a row.
      .catch((error: unknown) => app.log.error({ cause: (error as NodeJS.ErrnoException).code }, failure))
      .finally(() => (running = undefined));
  };
  const timer = setInterval(start, everyMs).unref();
  app.addHook('onListen', (done) => {
    start();
    done();
  });
  app.addHook('preClose', async () => {
    clearInterval(timer);
    stopping.abort();
    await running;
  });
}
