import { z } from 'zod';
import type { Routes } from '../http/routes.js';

const response = { 200: z.object({ ok: z.literal(true) }) };
const config = { access: 'tokenless' } as const;

export const healthRoutes: Routes = (app, { registry }, done) => {
  app.get('/healthz', { config, schema: { summary: 'Whether the process answers', response } }, () => ({
    ok: true as const,
  }));

  app.get(
    '/readyz',
    { config, schema: { summary: 'Whether the database answers too', response } },
    async () => {
      await registry.watcher.read();
      return { ok: true as const };
    },
  );
  done();
};
