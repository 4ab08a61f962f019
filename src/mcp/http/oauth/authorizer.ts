import type { UrlTarget } from '../../connection.js';
import { grantFile } from './grant-file.js';
import { isDue, readSaved, type Grant } from './grant.js';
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
    if (grant && isDue(grant)) {
      // The old token may still serve. If not, the server's refusal leads here again, and the failure is reported.
      await this.renew({ rejected: grant.accessToken, challenge: undefined }).catch(
        () => (grant.refreshAt = undefined),
      );
    }
    return this.grant?.accessToken;
  }

  /** Replaces a token that the server rejected. Requests that were rejected together share the work. */
  async renew(request: RenewalRequest): Promise<void> {
    while (this.signingIn) await this.signingIn;
    if (this.grant?.accessToken !== request.rejected) return;
    const renewing = this.replace(request);
    const done = (): void => (this.signingIn = undefined);
    this.signingIn = renewing.then(done, done);
    await renewing;
  }

  abandon(): void {
    this.abandoned.abort();
  }

  private async replace(request: RenewalRequest): Promise<void> {
    this.abandoned.signal.throwIfAborted();
    const { Renewal } = await import('./renewal.js');
    this.renewal ??= new Renewal(this.server, this.settings, this.file, this.abandoned.signal);
    this.grant = await this.renewal.renew(request);
  }
}
