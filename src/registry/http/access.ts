// Who may call what. A route that does not say is a mistake, and stops the app from starting.
import type { FastifyInstance } from 'fastify';
import { ROLES, type Role } from '../../client/api/types.js';
import { Failure } from '../failure.js';
import type { Registry } from '../registry.js';
import type { Observed } from '../store/watcher.js';
import type { TokenRow } from '../tokens/tables.js';

/** The roles whose bearer token a route takes. A `tokenless` route is public, or has a login of its own. */
export type Access = readonly Role[] | 'tokenless';

export const EVERY_ROLE: Access = ROLES;
export const REPORTERS: Access = ['agent', 'approver', 'admin'];
export const READERS: Access = ['approver', 'auditor', 'admin'];
export const DECIDERS: Access = ['approver', 'admin'];
export const AUDITORS: Access = ['auditor', 'admin'];
export const ADMINS: Access = ['admin'];

export interface RouteEntry {
  method: string;
  url: string;
  access: Access;
}

declare module 'fastify' {
  interface FastifyContextConfig {
    access?: Access;
  }
  interface FastifyRequest {
    /** Set, like `state`, on every route that takes a token. */
    caller: TokenRow;
    /** The registry's state at a moment after the request arrived. */
    state: Observed;
  }
  interface FastifyInstance {
    routeTable: RouteEntry[];
  }
}

export function controlAccess(app: FastifyInstance, { watcher, tokens }: Registry): void {
  app.decorateRequest('caller');
  app.decorateRequest('state');
  app.decorate('routeTable', []);
  app.addHook('onRoute', ({ method, url, config }) => {
    const access = config?.access;
    if (access === undefined) throw new Error(`The route ${url} must set config.access.`);
    for (const one of [method].flat()) app.routeTable.push({ method: one, url, access });
  });
  app.addHook('onRequest', async (request) => {
    // Only an unknown path has no access of its own.
    const { access = EVERY_ROLE } = request.routeOptions.config;
    if (access === 'tokenless') return;
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (token === undefined) {
      throw new Failure(401, 'unauthenticated', 'Send a token in the header "Authorization: Bearer TOKEN".');
    }
    request.state = await watcher.read();
    request.caller = await tokens.authenticate(token, request.state);
    if (!access.includes(request.caller.role)) {
      throw new Failure(
        403,
        'forbidden',
        `A token with the role ${request.caller.role} may not do this. Use one with the role ${access.join(' or ')}.`,
      );
    }
  });
}
