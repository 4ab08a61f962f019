import { z } from 'zod';
import { startExport } from '../../audit/export.js';
import { CURSOR_HEADER, ENTRIES_HEADER, FORMAT_NAMES, FORMATS } from '../../audit/formats.js';
import { MAX_DATE_LENGTH } from '../../audit/limits.js';
import { parseScope } from '../../audit/scope.js';
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import { Allowance } from '../allowance.js';
import { Failure } from '../failure.js';
import { AUDITORS, READERS } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { kind, page, server, signed, wholeNumber } from '../http/schemas.js';
import { entriesFrom } from '../log/reading.js';
import { EXPORT_IDLE_MS, EXPORTS_PER_MINUTE, MAX_EXPORTS, MAX_EXPORTS_PER_TOKEN } from './limits.js';
import { logsBefore } from './logs.js';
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
      config: { access: AUDITORS, rateLimit: { max: EXPORTS_PER_MINUTE, timeWindow: 60_000 } },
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
    async ({ query, caller, log }, reply) => {
      const scope = parseScope(query, new Date(registry.now()));
      const release = reply.raw.closed ? undefined : slots.take(caller.id, 1);
      if (!release)
        throw new Failure(429, 'busy', 'Too many exports are under way. Wait for one to end.', 10);
      const stop = new AbortController();
      underWay.add(reply.raw);
      reply.raw.once('close', () => {
        underWay.delete(reply.raw);
        release();
        stop.abort();
      });
      // A registry that cannot write can still export what it has committed to.
      await registry.usage.commit().catch(() => log.warn('exporting without the reports that wait'));
      const view = await registry.view();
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

  app.get(
    '/v1/logs/:number/entries',
    {
      config: { access: READERS },
      schema: {
        summary: 'Entries in order, of the current log or of an earlier one. The first log has the number 1',
        params: z.object({ number: wholeNumber }),
        querystring: z.object({ start: wholeNumber.default(0) }),
        response: { 200: page(z.object({ index: z.int(), kind, integratedTime: z.int(), entry: signed })) },
      },
    },
    async ({ params, query, state }) => {
      const span = (await logsBefore(registry.store.db, state.entries))[params.number - 1];
      if (!span) throw new Failure(404, 'not-found', 'The registry has kept no log of that number.');
      return entriesFrom(registry.store.db, span, query.start, MAX_PAGE_ITEMS);
    },
  );
  done();
};
