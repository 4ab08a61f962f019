import { z } from 'zod';
import { EVERY_ROLE } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { server, signed } from '../http/schemas.js';
import { readOnly } from '../store/hold.js';

const config = { access: EVERY_ROLE };
const params = z.object({ server });

export const statusRoutes: Routes = (app, { registry: { statuses, streams } }, done) => {
  app.get(
    '/v1/servers/:server/status',
    {
      config,
      schema: {
        summary: "A server's signed status",
        params,
        response: { 200: signed.describe('A DSSE envelope') },
      },
    },
    async (request, reply) => {
      const { bytes } = await statuses.current(request.params.server, request.state);
      reply.type('application/json');
      return bytes;
    },
  );

  app.get(
    '/v1/servers/:server/status/stream',
    {
      config,
      schema: {
        summary: 'The same as server-sent events named "status": at once, on each change and on each renewal',
        params,
        produces: ['text/event-stream'],
        response: { 200: z.string() },
      },
    },
    (request, reply) => {
      if (request.state.hold) throw readOnly();
      streams.open(request.params.server, request.caller, () => reply.hijack().raw);
    },
  );

  app.addHook('preClose', (closed) => {
    streams.close();
    closed();
  });
  done();
};
