import { z } from 'zod';
import { startExport } from '../../audit/export.js';
import { CURSOR_HEADER, ENTRIES_HEADER, FORMAT_NAMES, FORMATS } from '../../audit/formats.js';
import { limitGarbage } from '../../audit/garbage.js';
import { MAX_DATE_LENGTH } from '../../audit/limits.js';
import { parseScope } from '../../audit/scope.js';
import { MINUTE_MS } from '../../time/units.js';
import { Allowance } from '../allowance.js';
import { Failure } from '../failure.js';
import { AUDITORS } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { server } from '../http/schemas.js';
import { readOnly } from '../store/hold.js';
import { EXPORT_IDLE_MS, EXPORTS_PER_MINUTE, MAX_EXPORTS, MAX_EXPORTS_PER_TOKEN } from './limits.js';
import { StoredRecord } from './source.js';

const words = z.string().max(MAX_DATE_LENGTH).optional();

export const exportRoutes: Routes = (app, { registry }, done) => {
  const slots = new Allowance(MAX_EXPORTS, MAX_EXPORTS_PER_TOKEN);
  const underWay = new Set<{ destroy(): void }>();
  app.addHook('preClose', (next) => {
    for (const response of underWay) response.destroy();
    next();
  });

  app.get(
    '/v1/export',
    {
      config: { access: AUDITORS, rateLimit: { max: EXPORTS_PER_MINUTE, timeWindow: MINUTE_MS } },
      schema: {
        summary: 'The record as evidence, CSV, OCSF or HTML, streamed',
        querystring: z.strictObject({
          format: z.enum(FORMAT_NAMES),
          server: server.optional(),
          from: words,
          to: words,
          at: words,
          cursor: words,
        }),
        produces: Object.values(FORMATS).map(({ type }) => type),
      },
    },
    async ({ query, caller, log, state }, reply) => {
      // A restored record may lack a revocation, and a signed export would pass for the whole of it.
      if (state.hold) throw readOnly();
      const release = reply.raw.closed ? undefined : slots.take(caller.id, 1);
      if (!release)
        throw new Failure(429, 'busy', 'Too many exports are under way. Wait for one to end.', 10);
      const stop = new AbortController();
      underWay.add(reply.raw);
      reply.raw.once('close', limitGarbage());
      reply.raw.once('close', () => {
        underWay.delete(reply.raw);
        release();
        stop.abort();
      });
      // A registry that cannot write can still export what it has committed to.
      await registry.usage.commit().catch(() => log.warn('exporting without the reports that wait'));
      const view = await registry.view();
      // With a second reading of the clock, "now" would end before the export and leave its last entries out.
      const scope = parseScope(query, view.now);
      const record = await StoredRecord.open(view, registry.usage.heldSince(view.now.getTime()), stop.signal);
      const { body, cursor } = await startExport(record, query.format, scope, query.cursor);
      const { type, extension } = FORMATS[query.format];
      reply.raw.setTimeout(EXPORT_IDLE_MS, () => reply.raw.destroy());
      log.info({ tokenId: caller.id, name: caller.name, format: query.format, scope }, 'export');
      return reply
        .type(type)
        .headers({
          'content-disposition': `attachment; filename="toolvouch-${query.format}.${extension}"`,
          'x-accel-buffering': 'no',
          [ENTRIES_HEADER]: record.size,
          ...(cursor && { [CURSOR_HEADER]: cursor }),
        })
        .send(body);
    },
  );

  done();
};
