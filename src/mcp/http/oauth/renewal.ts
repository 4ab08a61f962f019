import type { UrlTarget } from '../../connection.js';
import { SIGN_IN_PAUSE_MS } from '../limits.js';
import type { Challenge } from '../remote-server.js';
import { isUnattended } from './browser.js';
import { challengeParameter } from './challenge.js';
import { signInError } from './errors.js';
import { isDue, readSaved, type Grant } from './grant.js';
import { save, whileLocked } from './store.js';

export interface RenewalRequest {
  rejected: string | undefined;
  /** Undefined when no person may be asked. */
  challenge: Challenge | undefined;
  /** The rejected token was itself obtained for this request. */
  isRetry?: boolean;
}

const LOG_IN = 'Run `toolvouch login` with the same --url.';

/** Gets a new token in the cheapest way that works. Under a lock, so that many processes share one refresh or sign-in. */
export class Renewal {
  private readonly createdAt = Date.now();
  private refreshedToken: string | undefined;
  private signedIn: { token: string; scope: string | undefined } | undefined;
  private failure: { at: number; scope: string | undefined; error: Error } | undefined;

  constructor(
    private readonly server: URL,
    private readonly settings: NonNullable<UrlTarget['oauth']>,
    private readonly file: string,
    private readonly abandoned: AbortSignal,
  ) {}

  renew({ rejected, challenge, isRetry }: RenewalRequest): Promise<Grant> {
    const recently = Math.max(this.createdAt, Date.now() - SIGN_IN_PAUSE_MS);
    return whileLocked(this.file, this.abandoned, async () => {
      const { grant, failedAt = 0 } = readSaved(this.file);
      if (grant && grant.accessToken !== rejected && !isDue(grant)) return grant;
      const wasNew = isRetry && (rejected === this.refreshedToken || rejected === this.signedIn?.token);
      const refreshed = grant && !wasNew && !challenge?.wantsScope ? await this.refresh(grant) : undefined;
      if (refreshed) return refreshed;
      if (!challenge) throw signInError(`the saved sign-in has ended. ${LOG_IN}`);
      if (isUnattended()) {
        throw signInError(
          'it wants credentials, and nobody can sign in where CI is set and there is no terminal or BROWSER. Give a token with --bearer-env or --header-env.',
        );
      }

      const scope = challengeParameter(challenge, 'scope');
      if (isRetry && this.signedIn?.token === rejected && this.signedIn?.scope === scope) {
        const error = signInError(`the server refuses the token that it gave. Check your access. ${LOG_IN}`);
        this.failure = { at: Date.now(), scope, error };
      }
      if (this.failure && this.failure.at >= recently && this.failure.scope === scope)
        throw this.failure.error;
      if (failedAt >= recently) throw signInError(`it was not completed. ${LOG_IN}`);
      return this.signIn(challenge, readSaved(this.file).grant);
    });
  }

  /** Afresh, whatever is saved. */
  logIn(challenge: Challenge): Promise<Grant> {
    return whileLocked(this.file, this.abandoned, () => this.signIn(challenge, undefined));
  }

  private async refresh(grant: Grant): Promise<Grant | undefined> {
    if (grant.refreshToken === undefined) return undefined;
    const { refresh } = await import('./tokens.js');
    const refreshed = await refresh(grant, grant.refreshToken);
    await save(this.file, { grant: refreshed ?? { ...grant, refreshToken: undefined } });
    this.refreshedToken = refreshed?.accessToken;
    return refreshed;
  }

  private async signIn(challenge: Challenge, previous: Grant | undefined): Promise<Grant> {
    const { signIn } = await import('./sign-in.js');
    const { server, settings, abandoned: signal } = this;
    const scope = challengeParameter(challenge, 'scope');
    try {
      const grant = await signIn({ server, settings, challenge, previous, signal });
      await save(this.file, { grant });
      this.signedIn = { token: grant.accessToken, scope };
      return grant;
    } catch (error) {
      this.failure = { at: Date.now(), scope, error: error as Error };
      if (!signal.aborted) await save(this.file, { ...readSaved(this.file), failedAt: Date.now() });
      throw error;
    }
  }
}
