import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import type { Registry } from '../registry.js';
import { Courier } from './courier.js';
import { decisionEvent, requestEvent } from './events.js';
import { Outbox } from './outbox.js';
import { webhookRoutes } from './routes.js';

/** `consoleUrl` is where events link to. */
export const webhookPlugin: FastifyPluginAsyncZod<{ registry: Registry; consoleUrl?: URL }> = async (
  app,
  { registry, consoleUrl },
) => {
  const outbox = new Outbox(registry.now, consoleUrl);
  registry.requests.onQueued.add((db, request) => outbox.add(db, requestEvent(request)));
  registry.decisions.onLogged.add((db, decided) => outbox.add(db, decisionEvent(decided)));
  registry.policies.onLogged.add((db, { policy: { version, expiresAt }, index }) =>
    outbox.add(db, { type: 'policy.logged', data: { version, expiresAt, index } }),
  );
  const courier = new Courier(registry, outbox, app.log);
  app.addHook('preClose', () => courier.stop());
  await app.register(webhookRoutes, { registry, courier });
};
