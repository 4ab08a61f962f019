import { z } from 'zod';
import { MAX_SNAPSHOT_BYTES } from '../../snapshot/limits.js';
import { REQUEST_SOURCES, REQUEST_STATES } from '../../client/api/types.js';
import { MINUTE_MS } from '../../time/units.js';
import { EVERY_ROLE, REPORTERS } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { digest, server } from '../http/schemas.js';
import { FILINGS_PER_MINUTE } from '../limits.js';
import { Downloads } from '../requests/downloads.js';

const BYTES = 'application/octet-stream';
const bytes = z.custom<Buffer>((value) => Buffer.isBuffer(value), `must be a snapshot, sent as ${BYTES}`);

export const requestRoutes: Routes = (app, { registry: { requests, store } }, done) => {
  const downloads = new Downloads(store.db);

  app.post(
    '/v1/servers/:server/requests',
    {
      config: { access: REPORTERS, rateLimit: { max: FILINGS_PER_MINUTE, timeWindow: MINUTE_MS } },
      bodyLimit: MAX_SNAPSHOT_BYTES,
      schema: {
        summary: 'File a snapshot for review',
        params: z.object({ server }),
        querystring: z.object({ source: z.enum(REQUEST_SOURCES) }),
        consumes: [BYTES],
        body: bytes,
        response: { 200: z.object({ server, digest, state: z.enum(REQUEST_STATES) }) },
      },
    },
    ({ params, query, body, caller }) => requests.file({ ...params, ...query, bytes: body, token: caller }),
  );

  app.get(
    '/v1/snapshots/:digest',
    {
      config: { access: EVERY_ROLE },
      schema: {
        summary: "A snapshot's exact bytes",
        params: z.object({ digest }),
        produces: [BYTES],
        response: { 200: bytes },
      },
    },
    ({ params, caller }, reply) => downloads.start(params.digest, caller.id, reply.raw),
  );
  done();
};
