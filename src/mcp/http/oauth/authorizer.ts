import { ConnectionError, type UrlTarget } from '../../connection.js';
import type { Challenge } from '../remote-server.js';
import { grantFile } from './grant-file.js';
import { readSaved, type Grant } from './grant.js';
import type { Renewal, RenewalRequest } from './renewal.js';

/** One connection's access token. While the saved one serves, nothing else of OAuth is loaded. */
export class Authorizer {
  /** Settles when the renewal under way does: it may be waiting for a person, here or in another process. */
  signingIn: Promise<void> | undefined;
  private readonly abandoned = new AbortController();
  private readonly file: string;
  private grant: Grant | undefined;
  private renewal: Renewal | undefined;

  constructor(
    private readonly server: URL,
    private readonly settings: NonNullable<UrlTarget['oauth']>,
  ) {
    this.file = grantFile(settings.folder, server);
    this.grant = readSaved(this.file).grant;
  }

  async token(): Promise<string | undefined> {
    const { grant } = this;
    if (grant?.refreshToken && Date.now() >= (grant.refreshAt ?? Infinity)) {
      // The old token may still serve. If not, the server's refusal leads here again, and the failure is reported.
      await this.renew(grant.accessToken, undefined).catch(() => (grant.refreshAt = undefined));
    }
    return this.grant?.accessToken;
  }

  /** Replaces a token that the server rejected. Only with its challenge may a person be asked to sign in. */
  async renew(rejected: string | undefined, challenge: Challenge | undefined): Promise<void> {
    while (this.signingIn) await this.signingIn;
    if (this.grant?.accessToken !== rejected) return;
    const renewing = this.run({ rejected, challenge });
    const done = (): void => (this.signingIn = undefined);
    this.signingIn = renewing.then(done, done);
    await renewing;
  }

  /** Signs in afresh, because the person asked to. */
  logIn(challenge: Challenge): Promise<void> {
    return this.run({ rejected: undefined, challenge, isRequested: true });
  }

  abandon(): void {
    this.abandoned.abort();
  }

  private async run(request: RenewalRequest): Promise<void> {
    if (this.abandoned.signal.aborted) throw new ConnectionError('unreachable', 'The connection is closed.');
    const { Renewal } = await import('./renewal.js');
    this.renewal ??= new Renewal(this.server, this.settings, this.file, this.abandoned.signal);
    this.grant = await this.renewal.run(request);
  }
}
