import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { join } from 'node:path';
import Provider from 'oidc-provider';
import { ROOT } from './cli.js';
import { sendJson, serve } from './http.js';

/** For `BROWSER`: a person who agrees to everything. */
export const BROWSER = join(ROOT, 'test/support/browser.mjs');

/**
 * A real authorization server, and an MCP server that takes its tokens. `counts` says what they were asked for.
 * `answer` gives the result of each request, and a request whose `params.scope` the token lacks gets a 403.
 */
export async function startProtectedServer(
  t,
  { clients = [], registration = true, answer = () => ({}) } = {},
) {
  const counts = { registrations: 0, signIns: 0, refreshes: 0 };
  const tokens = new Map();
  const state = { counts, tokens, declines: false, isDown: false, lifeSeconds: 3600 };
  const authorization = createServer();
  const issuer = await serve(t, () => {}, authorization);
  const origin = await serve(t, async (request, response) => {
    if (request.url === '/described') {
      return sendJson(response, {
        resource: state.url,
        authorization_servers: [issuer],
        scopes_supported: ['read'],
      });
    }
    const token = tokens.get(request.headers.authorization?.replace('Bearer ', ''));
    const refuse = (status, more) =>
      response
        .writeHead(status, { 'www-authenticate': `Bearer ${more}, resource_metadata="${origin}/described"` })
        .end();
    if (token?.aud !== state.url || token.grantId === state.refusedGrant)
      return refuse(401, 'error="invalid_token"');
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = await json(request);
    const scope = message.params?.scope ?? 'read';
    if (!token.scopes.has(scope)) return refuse(403, `error="insufficient_scope", scope="${scope}"`);
    if (message.id === undefined) return response.writeHead(202).end();
    const result = answer(message);
    const error = result ? undefined : { code: -32601, message: 'Method not found' };
    return sendJson(response, { jsonrpc: '2.0', id: message.id, result, error });
  });
  state.url = `${origin}/mcp`;

  const provider = new Provider(issuer, {
    clients,
    scopes: ['openid', 'offline_access', 'read', 'write'],
    pkce: { required: () => true },
    rotateRefreshToken: true,
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: {
      AccessToken: () => state.lifeSeconds,
      Grant: 3600,
      Interaction: 3600,
      RefreshToken: 3600,
      Session: 3600,
    },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: registration },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: 'read write' }) },
    },
  });
  provider.on('registration_create.success', () => counts.registrations++);
  provider.on('access_token.saved', (token) => tokens.set(token.jti, token));
  provider.on(
    'grant.success',
    ({ oidc }) => oidc.params.grant_type === 'refresh_token' && counts.refreshes++,
  );
  provider.on('refresh_token.saved', (token) => (state.revoke = () => (tokens.clear(), token.destroy())));
  const callback = provider.callback();
  authorization.on('request', async (request, response) => {
    if (state.isDown) return response.writeHead(503).end();
    if (!request.url.startsWith('/interaction/')) return callback(request, response);
    counts.signIns++;
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: 'developer', clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    const consent = { login: { accountId: 'developer' }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(
      request,
      response,
      state.declines ? { error: 'access_denied' } : consent,
    );
  });
  return state;
}
