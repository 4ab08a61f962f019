// For a monitor, which also follows the logs that came before the current one.
import { z } from 'zod';
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import { ORIGIN } from '../../log/checkpoint.js';
import { Failure } from '../failure.js';
import { READERS } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { page, storedEntry, wholeNumber } from '../http/schemas.js';
import { entriesFrom } from '../log/reading.js';
import { logsBefore } from '../log/spans.js';

export const everyLogRoutes: Routes = (app, { registry: { store } }, done) => {
  app.get(
    '/v1/logs',
    {
      config: { access: READERS },
      schema: {
        summary: 'The origin of every log that the registry has kept, oldest first',
        response: { 200: z.object({ origins: z.array(z.string()) }) },
      },
    },
    async ({ state }) => ({
      origins: (await logsBefore(store.db, state.entries)).map(({ policy }) => policy.log.origin),
    }),
  );

  app.get(
    '/v1/logs/:origin/entries',
    {
      config: { access: READERS },
      schema: {
        summary: 'Entries in order, of the current log or of an earlier one',
        params: z.object({ origin: z.string().regex(ORIGIN) }),
        querystring: z.object({ start: wholeNumber.default(0) }),
        response: { 200: page(storedEntry) },
      },
    },
    async ({ params, query, state }) => {
      const span = (await logsBefore(store.db, state.entries)).find(
        ({ policy }) => policy.log.origin === params.origin,
      );
      if (!span) throw new Failure(404, 'not-found', 'The registry has no such log. See /v1/logs.');
      return entriesFrom(store.db, span, query.start, MAX_PAGE_ITEMS);
    },
  );
  done();
};
