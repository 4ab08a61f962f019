// OpenID Connect's authorization code flow, with PKCE, a state and a nonce.
import * as oidc from 'openid-client';
import { PageError } from '../../console/respond.js';
import { mediaTypeOf, readBody } from '../../mcp/http/body.js';
import { request } from '../../mcp/http/request.js';
import { MAX_PROVIDER_BYTES, MAX_VIEWER_NAME_LENGTH, PROVIDER_TIMEOUT_SECONDS } from './limits.js';
import type { Identity } from './sessions.js';
import { VIEWER_ROLES, type ProviderSettings } from './settings.js';

/** What the browser keeps while it is at the provider, so that it may come back to any replica. */
export interface Attempt {
  verifier: string;
  state: string;
  nonce: string;
}

export class SingleSignOn {
  #configuration: oidc.Configuration | undefined;

  constructor(
    private readonly settings: ProviderSettings,
    private readonly callback: URL,
  ) {}

  async start(): Promise<{ url: URL; attempt: Attempt }> {
    const attempt = {
      verifier: oidc.randomPKCECodeVerifier(),
      state: oidc.randomState(),
      nonce: oidc.randomNonce(),
    };
    const url = oidc.buildAuthorizationUrl(await this.#discover(), {
      redirect_uri: this.callback.href,
      scope: this.settings.scope,
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
    });
    return { url, attempt };
  }

  /** `search` is the query with which the provider sent the browser back. */
  async finish(search: string, attempt: Attempt): Promise<Identity> {
    const claims = await this.#claims(await this.#discover(), search, attempt).catch((error: unknown) => {
      throw new PageError(
        403,
        `Single sign-on did not succeed (${causeOf(error)}). Try again, or tell the registry's administrator.`,
      );
    });
    const { groupsClaim, roles } = this.settings;
    const groups = [claims[groupsClaim]].flat();
    const role = VIEWER_ROLES.find((one) =>
      roles.some((rule) => rule.role === one && groups.includes(rule.group)),
    );
    if (role === undefined) {
      const cause =
        claims[groupsClaim] === undefined
          ? `Your provider sent no "${groupsClaim}" claim`
          : 'None of your groups has a role here';
      throw new PageError(403, `${cause}. Ask the registry's administrator for access.`);
    }
    const name =
      [claims.email, claims.preferred_username, claims.sub].find((one) => typeof one === 'string') ?? '';
    return {
      name: name.slice(0, MAX_VIEWER_NAME_LENGTH).toWellFormed().replaceAll('\0', ''),
      role,
      token_hash: null,
    };
  }

  async #claims(
    configuration: oidc.Configuration,
    search: string,
    attempt: Attempt,
  ): Promise<Record<string, unknown>> {
    const tokens = await oidc.authorizationCodeGrant(configuration, new URL(`?${search}`, this.callback), {
      pkceCodeVerifier: attempt.verifier,
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
      idTokenExpected: true,
    });
    const claims = tokens.claims() as oidc.IDToken;
    // Some providers put groups in the ID token, and some give them only at the UserInfo endpoint.
    if (this.settings.groupsClaim in claims || !configuration.serverMetadata().userinfo_endpoint)
      return claims;
    return { ...(await oidc.fetchUserInfo(configuration, tokens.access_token, claims.sub)), ...claims };
  }

  /** Not at start-up: a provider's outage must not keep statuses from agents. */
  async #discover(): Promise<oidc.Configuration> {
    const { issuer, clientId, clientSecret } = this.settings;
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- The settings allow plain HTTP only on loopback.
    const insecure = issuer.protocol === 'http:' ? [oidc.allowInsecureRequests] : [];
    const options = {
      timeout: PROVIDER_TIMEOUT_SECONDS,
      [oidc.customFetch]: throughProxy,
      execute: [oidc.enableNonRepudiationChecks, ...insecure],
    };
    try {
      return (this.#configuration ??= await oidc.discovery(
        issuer,
        clientId,
        undefined,
        authenticationBy(clientSecret),
        options,
      ));
    } catch (error) {
      throw new PageError(
        503,
        `The identity provider gave no usable configuration (${causeOf(error)}). Try again, or have the issuer's URL checked.`,
      );
    }
  }
}

/** Node's own fetch ignores HTTPS_PROXY, and reads an answer of any size. */
const throughProxy: oidc.CustomFetch = async (url, { method, headers, body, signal }) => {
  const form = (body as URLSearchParams | undefined)?.toString();
  const response = await request(new URL(url), { method, headers, body: form, signal });
  const text = (await readBody(response, MAX_PROVIDER_BYTES)).toString();
  return new Response(text || null, {
    status: response.statusCode,
    headers: { 'content-type': mediaTypeOf(response) },
  });
};

function authenticationBy(secret: string | undefined): oidc.ClientAuth {
  if (secret === undefined) return oidc.None();
  return (provider, ...call) => {
    const takesBasic =
      provider.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    (takesBasic ? oidc.ClientSecretBasic : oidc.ClientSecretPost)(secret)(provider, ...call);
  };
}

/** Only a code: anyone can put an error's description in a link to the callback. */
function causeOf(error: unknown): string {
  const {
    error: named,
    code,
    cause,
  } = error as { error?: unknown; code?: unknown; cause?: { code?: unknown } };
  const codes = [named, code, cause?.code].filter((one) => typeof one === 'string');
  return codes.find((one) => /^\w{1,60}$/.test(one)) ?? 'no cause given';
}
