import { z } from 'zod';
import { reportShape } from '../../audit/usage/report.js';
import { MAX_REPORT_BYTES } from '../../client/usage/limits.js';
import { MINUTE_MS } from '../../time/units.js';
import { REPORTERS } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { keepUp } from '../http/upkeep.js';
import { COMMITMENT_INTERVAL_MS, REPORTS_PER_MINUTE } from './limits.js';

export const usageRoutes: Routes = (app, { registry: { usage } }, done) => {
  app.post(
    '/v1/reports',
    {
      config: { access: REPORTERS, rateLimit: { max: REPORTS_PER_MINUTE, timeWindow: MINUTE_MS } },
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

  keepUp(app, {
    everyMs: COMMITMENT_INTERVAL_MS,
    failure: 'could not commit or expire reports',
    run: () => usage.expire().then(() => usage.commit()),
  });
  done();
};
