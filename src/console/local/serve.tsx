// The console on a reviewer's own machine. It holds an unlocked key, so it answers one browser and no other program.
import type { AddressInfo } from 'node:net';
import cookies from '@fastify/cookie';
import forms from '@fastify/formbody';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { RegistryError } from '../../client/api/registry-error.js';
import type { Home } from '../../client/home.js';
import type { Outcome } from '../../signing/submit.js';
import { messageOf, UsageError } from '../../trust/errors.js';
import { Refusal } from '../../trust/refusal.js';
import { IDLE_MS, MAX_FORM_BYTES } from '../limits.js';
import { ErrorPage, MessagePage } from '../pages/alone.js';
import { checkSameOrigin, PageError, sendPage } from '../respond.js';
import { servePages } from '../routes.js';
import { DecisionCard } from './decision-card.js';
import { serveDecisions } from './decision-routes.js';
import { Desk, type Reviewer } from './desk.js';
import { isSecret, Session } from './session.js';
import { VerifiedSource } from './verified-source.js';

const COOKIE = 'toolvouch-review';
const HOST = '127.0.0.1';

export interface LocalOptions {
  home: Home;
  approver: Reviewer;
  /** Zero for any free one. */
  port: number;
  /** The page that the link opens, relative to the console. */
  firstPage: string;
  onDecided: (outcome: Outcome) => void;
}

export interface LocalConsole {
  /** It works once. */
  link: string;
  closed: Promise<void>;
  close: () => Promise<void>;
}

export async function serveLocally(options: LocalOptions): Promise<LocalConsole> {
  const session = new Session();
  const app = Fastify({
    bodyLimit: MAX_FORM_BYTES,
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 256 },
  });
  const address = (): string => `${HOST}:${(app.server.address() as AddressInfo).port}`;
  const idle = setTimeout(() => void app.close(), IDLE_MS).unref();
  const closed = new Promise<void>((resolve) => app.server.once('close', resolve));

  await app.register(cookies);
  app.removeAllContentTypeParsers();
  await app.register(forms);
  app.addHook('onRequest', (request, _, done) => {
    // Another name that resolves to loopback would make its owner's scripts same-origin.
    if (request.headers.host !== address())
      throw new PageError(403, 'Use the link exactly as it was printed.');
    checkSameOrigin(request);
    done();
  });
  app.setErrorHandler((error: Error, request, reply) => {
    const isKnown = isSecret(request.cookies[COOKIE], session.cookie);
    const status = statusOf(error);
    return sendPage(
      reply.code(status),
      <ErrorPage
        base={isKnown ? session.base : '/'}
        status={status}
        message={messageOf(error)}
        wayOn={isKnown}
      />,
    );
  });
  app.setNotFoundHandler(() => {
    throw new PageError(
      404,
      'There is no such page. To start, run "toolvouch review" and open the link that it prints.',
    );
  });

  app.get<{ Params: { link: string } }>('/open/:link', (request, reply) => {
    if (!session.useLink(request.params.link)) {
      throw new PageError(
        403,
        'This link is wrong or was already used. If you did not use it, stop "toolvouch review" now. Run it again for a new link.',
      );
    }
    return reply
      .setCookie(COOKIE, session.cookie, { path: session.base, httpOnly: true, sameSite: 'lax' })
      .redirect(session.base + options.firstPage, 303);
  });
  await app.register(
    (pages, _, done) => {
      admitOnly(pages, session, () => idle.refresh());
      serveSession(pages, session, options);
      pages.post('/logout', (_request, reply) => {
        reply.raw.once('close', () => void app.close());
        return sendPage(
          reply,
          <MessagePage base="/" title="Locked" message="The key is locked again. You can close this tab." />,
        );
      });
      done();
    },
    { prefix: session.base },
  );

  await app.listen({ host: HOST, port: options.port }).catch((error: unknown) => {
    throw new UsageError(
      `Could not open the port (${messageOf(error)}). Choose another --port, or leave it out.`,
    );
  });
  return { link: `http://${address()}/open/${session.link}`, closed, close: () => app.close() };
}

function admitOnly(app: FastifyInstance, session: Session, onUse: () => void): void {
  app.addHook('onRequest', (request, _, done) => {
    if (!isSecret(request.cookies[COOKIE], session.cookie)) {
      throw new PageError(
        403,
        'This browser did not open the link. Run "toolvouch review" again for a new one.',
      );
    }
    onUse();
    done();
  });
  app.addHook('preHandler', ({ method, body }, _, done) => {
    if (
      method !== 'GET' &&
      !isSecret((body as { formToken?: unknown } | undefined)?.formToken, session.formToken)
    ) {
      throw new PageError(403, 'This form is not from these pages, so nothing was signed.');
    }
    done();
  });
}

function serveSession(
  app: FastifyInstance,
  session: Session,
  { home, approver, onDecided }: LocalOptions,
): void {
  const source = new VerifiedSource(home);
  const desk = new Desk(home, source, approver);
  const { base, formToken } = session;
  servePages(app, {
    source,
    viewerOf: () => ({
      name: approver.name,
      role: 'approver',
      base,
      formToken,
      notice: session.takeNotice(),
    }),
    decision: (review, position, viewer) => (
      <DecisionCard showing={desk.show(review, position)} viewer={viewer} />
    ),
  });
  serveDecisions(app, { home, desk, session, onDecided });
}

function statusOf(error: Error): number {
  if (error instanceof PageError) return error.status;
  if (error instanceof UsageError) return 400;
  if (error instanceof Refusal) return 409;
  if (error instanceof RegistryError) return error.status === 404 ? 404 : 502;
  return (error as FastifyError).statusCode ?? 500;
}
