import { z } from 'zod';
import { reportShape } from '../../audit/usage/report.js';
import { MAX_REPORT_BYTES } from '../../client/usage/limits.js';
import { REPORTERS } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { COMMITMENT_INTERVAL_MS, REPORTS_PER_MINUTE } from './limits.js';

export const usageRoutes: Routes = (app, { registry: { usage } }, done) => {
  app.post(
    '/v1/reports',
    {
      config: { access: REPORTERS, rateLimit: { max: REPORTS_PER_MINUTE, timeWindow: 60_000 } },
      bodyLimit: MAX_REPORT_BYTES,
      schema: {
        summary: 'Report what a guard allowed and refused. A report that is sent again counts once',
        body: reportShape,
        response: { 200: z.object({}) },
      },
    },
    async ({ body, caller }) => {
      await usage.receive(body, caller);
      return {};
    },
  );

  let upkeep = Promise.resolve();
  const keepUp = (): void => {
    upkeep = upkeep
      .then(() => usage.expire())
      .then(() => usage.commit())
      .catch((error: unknown) => {
        app.log.error({ cause: (error as NodeJS.ErrnoException).code }, 'could not commit or expire reports');
      });
  };
  const timer = setInterval(keepUp, COMMITMENT_INTERVAL_MS).unref();
  app.addHook('onListen', (next) => {
    keepUp();
    next();
  });
  app.addHook('preClose', async () => {
    clearInterval(timer);
    await upkeep;
  });
  done();
};
