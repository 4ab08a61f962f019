// Builds the HTTP app around an open registry. Running it is the job of the `serve` command.
import { randomUUID } from 'node:crypto';
import type { BlockList } from 'node:net';
import rateLimit from '@fastify/rate-limit';
import Fastify, {
  LogController,
  type FastifyInstance,
  type FastifyRequest,
  type FastifyServerOptions,
} from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { consoleRoutes } from './console/plugin.js';
import type { ConsoleSettings } from './console/settings.js';
import { exportRoutes } from './export/routes.js';
import { Failure } from './failure.js';
import { controlAccess } from './http/access.js';
import { boundBodies } from './http/bodies.js';
import { drainOnClose } from './http/draining.js';
import { answerFailure, whoAndWhat } from './http/errors.js';
import { isInNetworks, requireProxy } from './http/forwarding.js';
import { serveMetrics } from './http/metrics.js';
import { describeApi } from './http/openapi.js';
import {
  HEADERS_TIMEOUT_MS,
  IDLE_CONNECTION_MS,
  MAX_CONNECTIONS,
  MAX_JSON_BYTES,
  REQUEST_TIMEOUT_MS,
} from './limits.js';
import type { Registry } from './registry.js';
import { healthRoutes } from './routes/health.js';
import { listingRoutes } from './routes/listings.js';
import { logRoutes } from './routes/log.js';
import { everyLogRoutes } from './routes/logs.js';
import { requestRoutes } from './routes/requests.js';
import { statementRoutes } from './routes/statements.js';
import { statusRoutes } from './routes/statuses.js';
import { tokenRoutes } from './routes/tokens.js';
import { usageRoutes } from './usage/routes.js';
import { webhookPlugin } from './webhooks/plugin.js';

export interface AppOptions {
  logger: FastifyServerOptions['logger'];
  console?: ConsoleSettings;
  /** In PEM. */
  tls?: { cert: string; key: string };
  /** Those whose X-Forwarded headers are believed. */
  proxies?: BlockList;
}

/** Closing the app closes the registry. */
export async function buildApp(registry: Registry, options: AppOptions): Promise<FastifyInstance> {
  const { tls, proxies } = options;
  const http = { headersTimeout: HEADERS_TIMEOUT_MS, connectionsCheckingInterval: 1000 };
  const app = Fastify({
    logger: options.logger,
    // Fastify's own lines hold whole URLs, and one for each status read would drown the rest.
    logController: new LogController({ disableRequestLogging: true }),
    genReqId: () => randomUUID(),
    bodyLimit: MAX_JSON_BYTES,
    connectionTimeout: IDLE_CONNECTION_MS,
    requestTimeout: REQUEST_TIMEOUT_MS,
    ...(tls ? ({ https: { ...http, ...tls, handshakeTimeout: HEADERS_TIMEOUT_MS } } as object) : { http }),
    trustProxy: proxies ? (address: string) => isInNetworks(proxies, address) : false,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 1024 },
    frameworkErrors: answerFailure,
  });
  app.server.maxConnections = MAX_CONNECTIONS;
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(answerFailure);
  app.setNotFoundHandler(() => {
    throw new Failure(404, 'not-found', 'There is no such route. See /v1/openapi.json.');
  });
  app.addHook('onSend', (request, reply, payload, done) => {
    reply.header('x-content-type-options', 'nosniff');
    if (!reply.hasHeader('cache-control')) reply.header('cache-control', 'no-store');
    if (request.method !== 'GET' && request.method !== 'HEAD' && reply.statusCode < 400) {
      request.log.info({ ...whoAndWhat(request), status: reply.statusCode }, 'done');
    }
    done(null, payload);
  });
  app.addHook('onClose', () => registry.close());
  if (proxies && !tls) requireProxy(app, proxies);
  controlAccess(app, registry);
  boundBodies(app);
  drainOnClose(app);
  // A route opts in with `config.rateLimit`.
  await app.register(rateLimit, {
    global: false,
    keyGenerator: (request: Partial<FastifyRequest>) => request.caller?.id ?? request.ip ?? '',
    errorResponseBuilder: (_, { max, ttl }) =>
      new Failure(
        429,
        'rate-limited',
        `This route's limit of ${max} calls is used up. Wait, and try again.`,
        Math.ceil(ttl / 1000),
      ),
  });
  await describeApi(app);
  serveMetrics(app, registry);

  for (const routes of [
    healthRoutes,
    statusRoutes,
    requestRoutes,
    statementRoutes,
    logRoutes,
    everyLogRoutes,
    listingRoutes,
    tokenRoutes,
    usageRoutes,
    exportRoutes,
  ]) {
    await app.register(routes, { registry });
  }
  await app.register(webhookPlugin, { registry, consoleUrl: options.console?.url });
  await app.register(consoleRoutes, { registry, settings: options.console });
  return app;
}
