// The only pages that answer an anonymous request.
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteShorthandOptions } from 'fastify';
import { z } from 'zod';
import { LoginPage } from '../../console/pages/alone.js';
import { PageError, sendPage } from '../../console/respond.js';
import { MINUTE_MS } from '../../time/units.js';
import { hashOfToken } from '../tokens/secret.js';
import {
  MAX_LOGIN_BYTES,
  MAX_RETURN_PATH_LENGTH,
  SESSION_SECONDS,
  SIGN_IN_SECONDS,
  SIGN_INS_PER_MINUTE,
} from './limits.js';
import type { Identity, Sessions } from './sessions.js';
import type { ConsoleSettings } from './settings.js';

export const SESSION_COOKIE = 'toolvouch-session';
const ATTEMPT_COOKIE = 'toolvouch-sign-in';

export const PAGE_ROUTE = {
  config: { access: 'tokenless' },
  schema: { hide: true },
  bodyLimit: MAX_LOGIN_BYTES,
} satisfies RouteShorthandOptions;
const LIMITED_ROUTE = {
  ...PAGE_ROUTE,
  config: { ...PAGE_ROUTE.config, rateLimit: { max: SIGN_INS_PER_MINUTE, timeWindow: MINUTE_MS } },
};

/** One of the console's own pages. Anything else would make the login a redirector. */
const returnPath = z
  .string()
  .max(MAX_RETURN_PATH_LENGTH)
  .regex(/^(?:requests|servers|approvals|log)(?:[/?][!-~]*)?$/)
  .catch('requests');
const secret = z.string().min(1);
const attemptShape = z.object({ verifier: secret, state: secret, nonce: secret, next: returnPath });

export function baseOf({ url }: ConsoleSettings): string {
  return (url?.pathname ?? '').replace(/\/?$/, '/');
}

export async function serveLogin(
  app: FastifyInstance,
  sessions: Sessions,
  settings: ConsoleSettings,
): Promise<void> {
  const base = baseOf(settings);
  const nextOf = ({ query }: FastifyRequest): string => returnPath.parse((query as { next?: unknown }).next);
  const loginPage = (reply: FastifyReply, next: string, problem?: string): FastifyReply =>
    sendPage(
      reply,
      <LoginPage {...{ base, next, problem }} singleSignOn={settings.provider !== undefined} />,
    );
  // Lax, so that a link in a chat message opens signed in. No GET changes anything.
  const cookie = ({ headers }: FastifyRequest, maxAge: number): object => {
    const secure = (settings.url?.href ?? headers.origin)?.startsWith('https:');
    return { path: base, httpOnly: true, sameSite: 'lax', secure, maxAge };
  };
  async function signIn(reply: FastifyReply, identity: Identity, next: string): Promise<FastifyReply> {
    const value = await sessions.open(identity);
    reply.log.info({ name: identity.name, role: identity.role, address: reply.request.ip }, 'signed in');
    return reply
      .setCookie(SESSION_COOKIE, value, cookie(reply.request, SESSION_SECONDS))
      .redirect(base + next, 303);
  }

  app.get('/login', PAGE_ROUTE, (request, reply) => loginPage(reply, nextOf(request)));

  app.post('/logout', PAGE_ROUTE, async (request, reply) => {
    const session = await sessions.find(request.cookies[SESSION_COOKIE]);
    if (session) await sessions.close(session);
    return reply.clearCookie(SESSION_COOKIE, cookie(request, 0)).redirect(`${base}login`, 303);
  });

  if (settings.provider === undefined) {
    app.post('/login', LIMITED_ROUTE, async (request, reply) => {
      const token = z.object({ token: z.string().trim() }).safeParse(request.body).data?.token ?? '';
      const identity = await sessions.ofToken(hashOfToken(token));
      if (identity && identity.role !== 'agent') return signIn(reply, identity, nextOf(request));
      const problem = identity
        ? "An agent's token cannot read the console."
        : 'That token is unknown, revoked or expired.';
      request.log.warn({ address: request.ip }, 'sign-in refused');
      return loginPage(reply.code(403), nextOf(request), `${problem} Ask an admin for one of your own.`);
    });
    return;
  }

  const { SingleSignOn } = await import('./single-sign-on.js');
  const provider = new SingleSignOn(settings.provider, new URL(`${base}login/callback`, settings.url));

  app.get('/login/start', LIMITED_ROUTE, async (request, reply) => {
    const { url, attempt } = await provider.start();
    const value = new URLSearchParams({ ...attempt, next: nextOf(request) }).toString();
    return reply.setCookie(ATTEMPT_COOKIE, value, cookie(request, SIGN_IN_SECONDS)).redirect(url.href, 303);
  });

  app.get('/login/callback', LIMITED_ROUTE, async (request, reply) => {
    const kept = new URLSearchParams(request.cookies[ATTEMPT_COOKIE]);
    const attempt = attemptShape.safeParse(Object.fromEntries(kept)).data;
    if (!attempt) {
      throw new PageError(
        403,
        `This sign-in took too long, or did not start in this browser at ${settings.url.href}. Start again there.`,
      );
    }
    reply.clearCookie(ATTEMPT_COOKIE, cookie(request, 0));
    const search = request.url.slice(request.url.indexOf('?') + 1);
    return signIn(reply, await provider.finish(search, attempt), attempt.next);
  });
}
