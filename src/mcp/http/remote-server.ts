import { existsSync } from 'node:fs';
import { ConnectionError, type UrlTarget } from '../connection.js';
import { MAX_RENEWALS } from './limits.js';
import type { Authorizer } from './oauth/authorizer.js';
import { grantFile } from './oauth/grant-file.js';
import { request, type HttpRequest, type HttpResponse } from './request.js';

export interface RemoteRequest extends HttpRequest {
  url?: URL;
  /** Nobody waits for this request, so it is not worth a sign-in. */
  unattended?: boolean;
}

/** Requests to one server, with the user's headers or OAuth token. */
export class RemoteServer {
  readonly url: URL;
  readonly tokensSent = new Set<string>();
  private readonly headers: Record<string, string>;
  /** Undefined when the user gives credentials of their own. */
  private readonly oauth: UrlTarget['oauth'];
  private loading: Promise<Authorizer> | undefined;
  private authorizer: Authorizer | undefined;

  constructor(target: UrlTarget) {
    this.url = httpUrl(target.url);
    this.headers = Object.fromEntries(
      Object.entries(target.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
    );
    this.oauth = 'authorization' in this.headers || this.url.username ? undefined : target.oauth;
    if (this.oauth && existsSync(grantFile(this.oauth.folder, this.url)))
      void this.loadAuthorizer(this.oauth);
  }

  async request(options: RemoteRequest): Promise<HttpResponse> {
    for (let renewals = 0; ; renewals++) {
      const token = this.loading && (await (await this.loading).token());
      const headers = { ...this.headers, ...options.headers };
      if (token) {
        headers.authorization = `Bearer ${token}`;
        this.tokensSent.add(token);
      }
      const response = await request(options.url ?? this.url, { ...options, headers });
      if (!this.oauth || !wantsToken(response) || renewals === MAX_RENEWALS) return response;
      const challenge = challengeOf(response);
      const authorizer = await this.loadAuthorizer(this.oauth);
      await authorizer.renew({
        rejected: token,
        challenge: options.unattended ? undefined : challenge,
        isRetry: renewals > 0,
      });
    }
  }

  signingIn(): Promise<void> | undefined {
    return this.authorizer?.signingIn;
  }

  /** Gives up a sign-in that is under way. */
  abandonSignIn(): void {
    void this.loading?.then((authorizer) => authorizer.abandon());
  }

  /** An error for a status that brought no JSON-RPC answer. The body is the server's text, so it is left out. */
  statusError(status: number): ConnectionError {
    return new ConnectionError('unreachable', `${this.url.host} answered HTTP ${status}. ${advice(status)}`);
  }

  private loadAuthorizer(oauth: NonNullable<UrlTarget['oauth']>): Promise<Authorizer> {
    return (this.loading ??= import('./oauth/authorizer.js').then(
      ({ Authorizer }) => (this.authorizer = new Authorizer(this.url, oauth)),
    ));
  }
}

/** How a server asked for a token. */
export interface Challenge {
  /** `WWW-Authenticate`. */
  header: string;
  /** The token was valid, but too narrow. */
  wantsScope: boolean;
  /** Where the answer came from. */
  address: string | undefined;
}

/** Also discards the response. */
export function challengeOf(response: HttpResponse): Challenge {
  const header = response.headers['www-authenticate'] ?? '';
  const address = response.socket.remoteAddress;
  response.destroy();
  return { header, address, wantsScope: response.statusCode === 403 };
}

function wantsToken({ statusCode, headers }: HttpResponse): boolean {
  return (
    statusCode === 401 ||
    (statusCode === 403 && !!headers['www-authenticate']?.includes('insufficient_scope'))
  );
}

function httpUrl(text: string): URL {
  if (URL.canParse(text) && /^https?:$/.test(new URL(text).protocol)) return new URL(text);
  throw new ConnectionError('unreachable', "The server's URL is not an http:// or https:// URL. Correct it.");
}

function advice(status: number): string {
  if (status === 401 || status === 403)
    return 'Check the credentials in the headers, or run `toolvouch login`.';
  if (status === 407) return 'The corporate proxy wants a user and password: put them in its URL.';
  return status === 429 || status >= 500
    ? 'Try again later.'
    : "Check that the URL is the server's MCP endpoint.";
}
