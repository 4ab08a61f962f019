// A real OpenID provider on loopback. Its sign-in page has one link for each account.
import { generateKeyPairSync } from 'node:crypto';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';
import type { Test } from 'tap';

export const CLIENT = { id: 'toolvouch', secret: 'a secret for tests' };

/** `accounts` gives each account's groups. With `groupsInToken` they are in the ID token, and otherwise at UserInfo. */
export async function startProvider(
  t: Test,
  callback: string,
  accounts: Record<string, string[]>,
  groupsInToken = false,
): Promise<string> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.teardown(() => server.close().closeAllConnections());
  // To a browser, localhost and 127.0.0.1 are two sites, as a provider and a registry are.
  const issuer = `http://localhost:${(server.address() as AddressInfo).port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [callback] }],
    jwks: {
      keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })],
    },
    cookies: { keys: ['a key for tests'] },
    claims: { email: ['email'], profile: ['groups'] },
    conformIdTokenClaims: !groupsInToken,
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false }, userinfo: { enabled: !groupsInToken } },
    ttl: { Interaction: 600, Session: 600, Grant: 600, AccessToken: 600, IdToken: 600 },
    renderError: (context, { error }) => void (context.body = error),
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, groups: accounts[sub] }),
    }),
  });
  const serve = provider.callback();
  server.on('request', async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', issuer);
    if (!pathname.startsWith('/interaction/')) return serve(request, response);
    const accountId = searchParams.get('as');
    if (accountId === null) {
      const links = Object.keys(accounts).map((name) => `<a href="?as=${name}">${name}</a>`);
      return response.setHeader('content-type', 'text/html').end(links.join(' '));
    }
    const grant = new provider.Grant({ accountId, clientId: CLIENT.id });
    grant.addOIDCScope('openid profile email');
    return provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return issuer;
}
