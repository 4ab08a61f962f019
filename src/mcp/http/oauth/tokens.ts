import { exchangeAuthorization, refreshAuthorization } from '@modelcontextprotocol/sdk/client/auth.js';
import type { OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import { failing } from './errors.js';
import { fetchWithin, type Fetch } from './fetch.js';
import type { Grant } from './grant.js';

const REFRESH_MARGIN_MS = 30_000;

type GrantBasis = Omit<Grant, 'accessToken'>;

export async function redeem(
  basis: GrantBasis,
  code: { authorizationCode: string; codeVerifier: string; redirectUri: string },
): Promise<Grant> {
  const tokens = await exchangeAuthorization(basis.issuer, { ...tokenRequest(basis), ...code }).catch(
    failing('the authorization server gave no token. Check the client id and secret, and try again.'),
  );
  return withTokens(basis, tokens);
}

/** Undefined when the authorization server has ended the grant. When it merely fails, the grant is worth keeping. */
export async function refresh(grant: Grant, refreshToken: string): Promise<Grant | undefined> {
  const request = tokenRequest(grant);
  let status = 0;
  const fetchFn: Fetch = async (url, init) => {
    const response = await request.fetchFn(url, init);
    status = response.status;
    return response;
  };
  return refreshAuthorization(grant.issuer, { ...request, fetchFn, refreshToken }).then(
    (tokens) => withTokens(grant, tokens),
    (error: unknown) =>
      // Some report an ended grant with status 200.
      [200, 400, 401, 403].includes(status)
        ? undefined
        : failing('the authorization server could not refresh the token. Try again later.')(error),
  );
}

function tokenRequest(
  basis: GrantBasis,
): Omit<Parameters<typeof refreshAuthorization>[1], 'refreshToken'> & { fetchFn: Fetch } {
  return {
    metadata: {
      issuer: basis.issuer,
      token_endpoint: basis.tokenEndpoint,
      token_endpoint_auth_methods_supported: basis.authMethods,
      authorization_endpoint: '',
      response_types_supported: [],
    },
    clientInformation: basis.client,
    resource: basis.resource,
    fetchFn: fetchWithin(basis.reach),
  };
}

function withTokens(basis: GrantBasis, tokens: OAuthTokens): Grant {
  const lifeMs = tokens.expires_in ? tokens.expires_in * 1000 : undefined;
  return {
    ...basis,
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    refreshAt: lifeMs && Math.round(Date.now() + lifeMs - Math.min(REFRESH_MARGIN_MS, lifeMs / 4)),
  };
}
