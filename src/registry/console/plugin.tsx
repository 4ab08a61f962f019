// The console as the registry serves it: read-only, and only to someone who has signed in.
import cookies from '@fastify/cookie';
import forms from '@fastify/formbody';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { ErrorPage } from '../../console/pages/alone.js';
import { withQuery } from '../../console/paths.js';
import { checkSameOrigin, PageError, sendPage } from '../../console/respond.js';
import { DecisionCommands } from '../../console/review/commands.js';
import { servePages } from '../../console/routes.js';
import type { Viewer } from '../../console/source.js';
import { Failure } from '../failure.js';
import { READERS } from '../http/access.js';
import { reportFailure } from '../http/errors.js';
import { digest, server } from '../http/schemas.js';
import { keepUp } from '../http/upkeep.js';
import type { Registry } from '../registry.js';
import { TOOL_INDEX_INTERVAL_MS } from './limits.js';
import { baseOf, PAGE_ROUTE, serveLogin, SESSION_COOKIE } from './login.js';
import { Sessions } from './sessions.js';
import type { ConsoleSettings } from './settings.js';
import { registrySource } from './source.js';
import { storedSnapshot } from './stored-snapshot.js';
import { ToolIndex } from './tool-index.js';

interface Options {
  registry: Registry;
  settings?: ConsoleSettings;
}

export async function consoleRoutes(
  app: FastifyInstance,
  { registry, settings = {} }: Options,
): Promise<void> {
  const tools = new ToolIndex(registry.store);
  keepUp(app, {
    everyMs: TOOL_INDEX_INTERVAL_MS,
    failure: 'could not index tool names',
    run: (stop) => tools.catchUp(stop),
  });

  app.withTypeProvider<ZodTypeProvider>().get(
    '/v1/requests/:server/:digest/related-tools',
    {
      config: { access: READERS },
      schema: {
        summary: "Other servers' tools that a snapshot mentions, or whose names resemble its own",
        params: z.object({ server, digest }),
        response: { 200: z.object({ tools: z.array(z.object({ server, name: z.string() })) }) },
      },
    },
    async ({ params }) => {
      const { snapshot } = await storedSnapshot(registry.store.db, params.digest);
      if (snapshot) return { tools: await tools.related(params.server, snapshot) };
      throw new Failure(
        413,
        'too-large',
        'The snapshot is too large for the registry to search for tool names.',
      );
    },
  );
  await app.register((browser) => serveBrowsers(browser, registry, tools, settings));
}

async function serveBrowsers(
  app: FastifyInstance,
  registry: Registry,
  tools: ToolIndex,
  settings: ConsoleSettings,
): Promise<void> {
  const base = baseOf(settings);
  const sessions = new Sessions(registry);
  await app.register(cookies);
  await app.register(forms);
  app.addHook('onRequest', (request, _, done) => {
    checkSameOrigin(request);
    done();
  });
  app.setErrorHandler((error: Error, request, reply) => {
    const failure = error instanceof PageError ? new Failure(error.status, 'page', error.message) : error;
    const { status, message } = reportFailure(failure, request, reply);
    return sendPage(reply, <ErrorPage {...{ base, status, message }} wayOn />);
  });
  await serveLogin(app, sessions, settings);

  await app.register((pages, _, done) => {
    const viewers = new WeakMap<FastifyRequest, Viewer>();
    pages.addHook('onRequest', async (request, reply) => {
      const session = await sessions.find(request.cookies[SESSION_COOKIE]);
      if (!session) return reply.redirect(withQuery(`${base}login`, { next: request.url.slice(1) }), 303);
      viewers.set(request, { name: session.name, role: session.role, base });
      return undefined;
    });
    servePages(pages, {
      source: registrySource(registry, tools),
      viewerOf: (request) => viewers.get(request) as Viewer,
      decision: (review, _position, viewer) => <DecisionCommands review={review} viewer={viewer} />,
      routeOptions: PAGE_ROUTE,
    });
    done();
  });
}
