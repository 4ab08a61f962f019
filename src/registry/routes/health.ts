import { z } from 'zod';
import type { Routes } from '../http/routes.js';

const response = { 200: z.object({ ok: z.literal(true) }) };
const probe = { config: { access: 'tokenless' }, exposeHeadRoute: true } as const;

export const healthRoutes: Routes = (app, { registry }, done) => {
  app.get('/healthz', { ...probe, schema: { summary: 'Whether the process answers', response } }, () => ({
    ok: true as const,
  }));

  app.get(
    '/readyz',
    { ...probe, schema: { summary: 'Whether the database answers too', response } },
    async () => {
      await registry.watcher.read();
      return { ok: true as const };
    },
  );
  done();
};
