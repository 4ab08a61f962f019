import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { ADMINS } from '../http/access.js';
import { page, pageQuery, server as name, time } from '../http/schemas.js';
import type { Registry } from '../registry.js';
import type { Courier } from './courier.js';
import { TESTS_PER_MINUTE } from './limits.js';
import { webhookMessage } from './message.js';
import { newSecret, send } from './send.js';
import { FORMATS } from './tables.js';
import { maskedUrl, webhookUrl } from './url.js';
import {
  addWebhook,
  findWebhook,
  listFailures,
  listWebhooks,
  removeWebhook,
  resumeWebhook,
} from './webhooks.js';

const config = { access: ADMINS };
const params = z.object({ name });
const settings = z.strictObject({ name, url: z.string(), format: z.enum(FORMATS).default('standard') });
const shown = z.object({ name: z.string(), url: z.string().describe('Masked'), format: z.enum(FORMATS) });
const summary = shown.extend({
  createdAt: time,
  deliveredAt: time.nullable(),
  waiting: z.int(),
  failing: z.int(),
  dropped: z.int(),
});
const failure = z.object({
  id: z.string(),
  type: z.string(),
  createdAt: time,
  attempts: z.int(),
  error: z.string(),
  nextAttemptAt: time,
});

export const webhookRoutes: FastifyPluginCallbackZod<{ registry: Registry; courier: Courier }> = (
  app,
  { registry: { store, now }, courier },
  done,
) => {
  app.post(
    '/v1/webhooks',
    {
      config,
      schema: {
        summary: 'Add a webhook, whose signing secret is shown only this once',
        body: settings,
        response: { 200: shown.extend({ secret: z.string() }) },
      },
    },
    async ({ body, log }) => {
      const webhook = { ...body, url: webhookUrl(body.url), secret: newSecret() };
      await store.write((db) => addWebhook(db, { ...webhook, created_at: now() }));
      courier.scanSoon();
      log.info({ webhook: webhook.name }, 'webhook added');
      return { ...webhook, url: maskedUrl(webhook.url) };
    },
  );

  app.get(
    '/v1/webhooks',
    { config, schema: { summary: 'List webhooks', response: { 200: page(summary) } } },
    async () => ({ items: await listWebhooks(store.db), next: null }),
  );

  app.delete(
    '/v1/webhooks/:name',
    {
      config,
      schema: {
        summary: 'Remove a webhook, and drop the events that wait for it',
        params,
        response: { 200: z.object({ dropped: z.int() }) },
      },
    },
    async ({ params: { name }, log }) => {
      const dropped = await store.write((db) => removeWebhook(db, name));
      log.info({ webhook: name, dropped }, 'webhook removed');
      return { dropped };
    },
  );

  app.post(
    '/v1/webhooks/:name/test',
    {
      config: { ...config, rateLimit: { max: TESTS_PER_MINUTE, timeWindow: '1 minute' } },
      schema: {
        summary: 'Send a test event now. If it arrives, the events that wait are tried again at once',
        params,
        response: { 200: z.object({ error: z.string().nullable() }) },
      },
    },
    async ({ params: { name } }) => {
      const webhook = await findWebhook(store.db, name);
      const message = webhookMessage(
        { type: 'webhook.test', data: { webhook: name } },
        webhook.format,
        now(),
        undefined,
      );
      const { error } = await send(webhook, message, courier.stopped);
      if (error === null) await store.write((db) => resumeWebhook(db, name));
      return { error };
    },
  );

  app.get(
    '/v1/webhooks/:name/failures',
    {
      config,
      schema: {
        summary: 'List the events that a webhook has failed to take, and that will be tried again',
        params,
        querystring: pageQuery.omit({ search: true }),
        response: { 200: page(failure) },
      },
    },
    async ({ params: { name }, query }) =>
      listFailures(store.db, await findWebhook(store.db, name), query, now()),
  );
  done();
};
