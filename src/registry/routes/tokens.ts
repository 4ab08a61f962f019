import { z } from 'zod';
import { ROLES } from '../../client/api/types.js';
import { PERSON } from '../../trust/names.js';
import { ADMINS, EVERY_ROLE } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { page, pageQuery, time } from '../http/schemas.js';
import { MAX_TOKEN_LIFETIME_MS } from '../limits.js';
import { dropRequestsOf } from '../requests/flood.js';
import { tokenSummary } from '../tokens/tokens.js';

const summary = z.object({
  id: z.string(),
  name: z.string(),
  role: z.enum(ROLES),
  createdAt: time,
  expiresAt: time,
  revokedAt: time.nullable(),
});
const name = z
  .string()
  .regex(PERSON, 'must be up to 128 letters, digits and ._@+-, starting with a letter or digit');
const params = z.object({ id: z.string().regex(/^[0-9a-f]{16}$/, 'must be an id from the list of tokens') });

export const tokenRoutes: Routes = (app, { registry: { tokens, store, watcher } }, done) => {
  app.get(
    '/v1/me',
    {
      config: { access: EVERY_ROLE },
      schema: { summary: "The caller's own token", response: { 200: summary } },
    },
    ({ caller }) => tokenSummary(caller),
  );

  app.post(
    '/v1/tokens',
    {
      config: { access: ADMINS },
      schema: {
        summary: 'Create a token, which is shown only this once',
        body: z.strictObject({
          name,
          role: z.enum(ROLES),
          expiresInSeconds: z
            .int()
            .min(1)
            .max(MAX_TOKEN_LIFETIME_MS / 1000, 'must be at most three years')
            .optional(),
        }),
        response: { 200: summary.extend({ token: z.string() }) },
      },
    },
    async ({ body, log }) => {
      const issued = await tokens.create(body);
      log.info({ created: { id: issued.id, name: issued.name, role: issued.role } }, 'token created');
      return issued;
    },
  );

  app.get(
    '/v1/tokens',
    {
      config: { access: ADMINS },
      schema: { summary: 'List tokens', querystring: pageQuery, response: { 200: page(summary) } },
    },
    ({ query }) => tokens.list(query),
  );

  app.delete(
    '/v1/tokens/:id',
    { config: { access: ADMINS }, schema: { summary: 'Revoke a token', params, response: { 200: summary } } },
    async ({ params: { id }, log }) => {
      const revoked = await tokens.revoke(id);
      watcher.wake();
      log.info({ revoked: { id, name: revoked.name } }, 'token revoked');
      return revoked;
    },
  );

  app.delete(
    '/v1/tokens/:id/requests',
    {
      config: { access: ADMINS },
      schema: {
        summary: 'Drop the waiting requests that a token filed, except those that someone has signed for',
        params,
        response: { 200: z.object({ dropped: z.int() }) },
      },
    },
    async ({ params: { id } }) => ({ dropped: await store.write((db) => dropRequestsOf(db, id)) }),
  );
  done();
};
