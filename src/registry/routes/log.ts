import { z } from 'zod';
import { EVERY_ROLE, READERS } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { digest, hashes, limit, page, server, signed, storedEntry, wholeNumber } from '../http/schemas.js';
import { DEFAULT_PAGE_ITEMS } from '../limits.js';
import { handoverOf } from '../log/handover.js';
import { checkpointOf, consistencyOf, entriesFrom, provedEntry } from '../log/reading.js';

export const logRoutes: Routes = (app, { registry: { heads, store } }, done) => {
  app.get(
    '/v1/log/consistency',
    {
      config: { access: EVERY_ROLE },
      schema: {
        summary: 'The root at size "from", and the proof that size "to" extends it',
        querystring: z.object({ from: wholeNumber, to: wholeNumber }),
        response: { 200: z.object({ root: z.string(), proof: hashes }) },
      },
    },
    async ({ query, state }) => consistencyOf(store.db, await heads.at(state), query.from, query.to),
  );

  app.get(
    '/v1/log/checkpoint',
    {
      config: { access: READERS },
      schema: {
        summary: "The log's signed checkpoint",
        response: { 200: z.object({ checkpoint: z.string() }) },
      },
    },
    async ({ state }) => ({ checkpoint: await checkpointOf(store.db, await heads.at(state)) }),
  );

  app.get(
    '/v1/log/handover',
    {
      config: { access: READERS },
      schema: {
        summary: 'What a policy that starts a new log must cite and carry',
        response: {
          200: z.object({
            policyVersion: z.int(),
            checkpoint: z.object({ origin: z.string(), size: z.int(), root: z.string() }).nullable(),
            revocations: z.array(z.object({ id: digest, server, digest: digest.nullable() })),
          }),
        },
      },
    },
    ({ state }) => handoverOf(store.db, heads, state),
  );

  app.get(
    '/v1/log/entries',
    {
      config: { access: READERS },
      schema: {
        summary: 'Entries in order, as they were logged',
        querystring: z.object({ start: wholeNumber.default(0), limit }),
        response: { 200: page(storedEntry) },
      },
    },
    async ({ query, state }) =>
      entriesFrom(store.db, await heads.at(state), query.start, query.limit ?? DEFAULT_PAGE_ITEMS),
  );

  app.get(
    '/v1/log/entries/:index',
    {
      config: { access: READERS },
      schema: {
        summary: 'One entry with its inclusion proof and, for a decision, its Sigstore bundle',
        params: z.object({ index: wholeNumber }),
        response: { 200: storedEntry.extend({ checkpoint: z.string(), proof: hashes, bundle: signed }) },
      },
    },
    async ({ params, state }) => provedEntry(store.db, await heads.at(state), params.index),
  );
  done();
};
