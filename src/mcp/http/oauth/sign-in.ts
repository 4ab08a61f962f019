// The authorization code flow with PKCE, as a native application (RFC 8252).
import { registerClient, startAuthorization } from '@modelcontextprotocol/sdk/client/auth.js';
import type { AuthorizationServerMetadata } from '@modelcontextprotocol/sdk/shared/auth.js';
import type { UrlTarget } from '../../connection.js';
import type { Challenge } from '../remote-server.js';
import { openBrowser } from './browser.js';
import { listenForCallback } from './callback.js';
import { challengeParameter } from './challenge.js';
import { discover, type Discovered } from './discovery.js';
import { failing, signInError } from './errors.js';
import { fetchWithin } from './fetch.js';
import type { Grant, OAuthClient } from './grant.js';
import { checkedUrl, reachOfServer, type Reach } from './reach.js';
import { redeem } from './tokens.js';

interface SignIn {
  server: URL;
  settings: NonNullable<UrlTarget['oauth']>;
  challenge: Challenge;
  previous: Grant | undefined;
  signal: AbortSignal;
}

export async function signIn(options: SignIn): Promise<Grant> {
  const { server, settings, challenge, previous, signal } = options;
  const given = preregisteredClient(options);
  const serverReach = reachOfServer(server, challenge.address);
  // An organisation that registered a client may run the authorization server inside its network.
  const reach = given && serverReach === 'public' ? 'private' : serverReach;
  if (server.protocol !== 'https:' && reach !== 'loopback') {
    throw signInError('a token would cross the network unencrypted. Use its https:// URL.');
  }
  const discovered = await discover(server, challengeParameter(challenge, 'resource_metadata'), reach);
  const { metadata, resource } = discovered;
  if (given && previous?.isPreregistered && previous.issuer !== metadata.issuer) {
    throw signInError(
      'it now names another authorization server. If you expect that, run `toolvouch login`.',
    );
  }
  const scope = scopeFor(options, discovered);
  const callbackPort = settings.callbackPort ?? previous?.callbackPort;
  const callback = await listenForCallback(callbackPort ?? 0, signal);
  try {
    const { redirectUri, state } = callback;
    const client = given ?? (await register(metadata, redirectUri, scope, reach));
    const { authorizationUrl, codeVerifier } = await startAuthorization(metadata.issuer, {
      metadata,
      clientInformation: client,
      redirectUrl: redirectUri,
      scope,
      state,
      resource,
    }).catch(failing("its authorization server lacks the code flow with PKCE. Tell the server's operator."));
    signal.throwIfAborted();
    openBrowser(checkedUrl(authorizationUrl, reach), server);
    const authorizationCode = codeIn(await callback.answer(), metadata);
    const basis = {
      issuer: metadata.issuer,
      tokenEndpoint: metadata.token_endpoint,
      authMethods: metadata.token_endpoint_auth_methods_supported ?? [],
      isPreregistered: given !== undefined,
      callbackPort,
      reach,
      resource,
      client,
      scope,
    };
    return await redeem(basis, { authorizationCode, codeVerifier, redirectUri });
  } finally {
    callback.close();
  }
}

/** The one in the settings, or else the one that `login` was given. */
function preregisteredClient({ settings, previous }: SignIn): OAuthClient | undefined {
  const saved = previous?.isPreregistered ? previous.client : undefined;
  if (settings.clientId === undefined) return saved;
  const savedSecret = saved?.client_id === settings.clientId ? saved.client_secret : undefined;
  return { client_id: settings.clientId, client_secret: settings.clientSecret ?? savedSecret };
}

/** A scope that the user set is never widened. Otherwise a wider scope keeps what was granted before. */
function scopeFor(
  { settings, challenge, previous }: SignIn,
  { metadata, scopes }: Discovered,
): string | undefined {
  if (settings.scope !== undefined) return settings.scope;
  const wanted = challengeParameter(challenge, 'scope')?.split(' ') ?? scopes ?? [];
  const kept = previous?.issuer === metadata.issuer ? (previous.scope?.split(' ') ?? []) : [];
  const all = new Set([...kept, ...wanted].filter(Boolean));
  if (all.size === 0) return undefined;
  if (metadata.scopes_supported?.includes('offline_access')) all.add('offline_access');
  return [...all].join(' ');
}

/** Afresh for each sign-in: a server that has forgotten a client says so only in the browser. */
async function register(
  metadata: AuthorizationServerMetadata,
  redirectUri: string,
  scope: string | undefined,
  reach: Reach,
): Promise<OAuthClient> {
  const methods = metadata.token_endpoint_auth_methods_supported ?? ['none'];
  const clientMetadata = {
    client_name: 'toolvouch',
    application_type: 'native',
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'].filter(
      (type) => metadata.grant_types_supported?.includes(type) ?? true,
    ),
    response_types: ['code'],
    token_endpoint_auth_method: ['none', 'client_secret_basic', 'client_secret_post'].find((method) =>
      methods.includes(method),
    ),
  };
  const { client_id, client_secret, token_endpoint_auth_method } = await registerClient(metadata.issuer, {
    metadata,
    clientMetadata,
    scope,
    fetchFn: fetchWithin(reach),
  }).catch(
    failing(
      'it has no open registration. Give a registered client with --oauth-client-id, or an API key with --bearer-env or --header-env.',
    ),
  );
  return { client_id, client_secret, token_endpoint_auth_method };
}

function codeIn(answer: URLSearchParams, metadata: AuthorizationServerMetadata): string {
  // RFC 9207: a code from one authorization server must not be handed to another.
  const promisesIssuer =
    (metadata as Record<string, unknown>).authorization_response_iss_parameter_supported === true;
  if (answer.has('iss') ? answer.get('iss') !== metadata.issuer : promisesIssuer) {
    throw signInError(
      "the answer is not from the authorization server that was asked. Tell the server's operator.",
    );
  }
  const code = answer.get('code');
  if (code) return code;
  throw signInError('it was declined. Check your access, and run `toolvouch login` to try again.');
}
