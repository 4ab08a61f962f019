import {
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
} from '@modelcontextprotocol/sdk/client/auth.js';
import { checkResourceAllowed } from '@modelcontextprotocol/sdk/shared/auth-utils.js';
import type { AuthorizationServerMetadata } from '@modelcontextprotocol/sdk/shared/auth.js';
import { ConnectionError } from '../../connection.js';
import { failing, signInError } from './errors.js';
import { fetchWithin } from './fetch.js';
import { checkedUrl, type Reach } from './reach.js';

export interface Discovered {
  metadata: AuthorizationServerMetadata;
  /** The resource indicator of RFC 8707. */
  resource: string;
  scopes: string[] | undefined;
}

const NO_OAUTH =
  'it describes no usable OAuth set-up. If it wants an API key, give that with --bearer-env or --header-env.';

/** RFC 9728, then RFC 8414 or OpenID Connect. A server of revision 2025-03-26 is its own authorization server. */
export async function discover(
  server: URL,
  resourceMetadataUrl: string | undefined,
  reach: Reach,
): Promise<Discovered> {
  const fetchFn = fetchWithin(reach);
  // The query may hold a secret.
  const ownUrl = server.origin + server.pathname;
  const described = await discoverOAuthProtectedResourceMetadata(
    ownUrl,
    { resourceMetadataUrl },
    fetchFn,
  ).catch((error: unknown) => {
    if (error instanceof ConnectionError) throw error;
  });
  const resource = described?.resource ?? ownUrl;
  if (!checkResourceAllowed({ requestedResource: server, configuredResource: resource })) {
    throw signInError('it asks for a token that is meant for another server. Check the URL.');
  }
  const issuer = checkedUrl(described?.authorization_servers?.[0] ?? server.origin, reach);
  const published = await discoverAuthorizationServerMetadata(issuer, { fetchFn }).catch(failing(NO_OAUTH));
  const metadata = published ?? (described ? undefined : defaultEndpoints(server));
  if (!metadata) throw signInError(NO_OAUTH);
  if (withoutFinalSlash(checkedUrl(metadata.issuer, reach)) !== withoutFinalSlash(issuer)) {
    throw signInError("its authorization server claims to be another one. Tell the server's operator.");
  }
  checkedUrl(metadata.authorization_endpoint, reach);
  checkedUrl(metadata.token_endpoint, reach);
  return { metadata, resource, scopes: described?.scopes_supported };
}

/** Of revision 2025-03-26, for a server that publishes nothing. */
function defaultEndpoints({ origin }: URL): AuthorizationServerMetadata {
  return {
    issuer: origin,
    authorization_endpoint: `${origin}/authorize`,
    token_endpoint: `${origin}/token`,
    registration_endpoint: `${origin}/register`,
    response_types_supported: ['code'],
  };
}

function withoutFinalSlash(url: URL): string {
  return url.href.replace(/\/$/, '');
}
