import type { UrlTarget } from '../../connection.js';
import { SIGN_IN_PAUSE_MS } from '../limits.js';
import type { Challenge } from '../remote-server.js';
import { challengeParameter } from './challenge.js';
import { signInError } from './errors.js';
import { readSaved, type Grant } from './grant.js';
import { save, whileLocked } from './store.js';

export interface RenewalRequest {
  rejected: string | undefined;
  /** Undefined when no person may be asked. */
  challenge: Challenge | undefined;
  /** The person ran `login`. */
  isRequested?: boolean;
}

const LOG_IN = 'Run `toolvouch login` with the same --url.';

/** Gets a new token in the cheapest way that works. Under a lock, so that many processes share one refresh or sign-in. */
export class Renewal {
  private readonly createdAt = Date.now();
  private lastSignIn: { at: number; scope: string; error?: unknown } | undefined;

  constructor(
    private readonly server: URL,
    private readonly settings: NonNullable<UrlTarget['oauth']>,
    private readonly file: string,
    private readonly abandoned: AbortSignal,
  ) {}

  run({ rejected, challenge, isRequested }: RenewalRequest): Promise<Grant> {
    const recently = Math.max(this.createdAt, Date.now() - SIGN_IN_PAUSE_MS);
    return whileLocked(this.file, this.abandoned, async () => {
      const { grant, failedAt = 0 } = readSaved(this.file);
      if (challenge && isRequested) return this.signIn(challenge, undefined);
      const isDue = grant?.refreshToken !== undefined && Date.now() >= (grant.refreshAt ?? Infinity);
      if (grant && grant.accessToken !== rejected && !isDue) return grant;
      const refreshed = grant && !challenge?.wantsScope ? await this.refresh(grant) : undefined;
      if (refreshed) return refreshed;
      if (!challenge) throw signInError(`the saved sign-in has ended. ${LOG_IN}`);
      if (failedAt >= recently) throw signInError(`it was not completed. ${LOG_IN}`);
      return this.signIn(challenge, readSaved(this.file).grant);
    });
  }

  private async refresh(grant: Grant): Promise<Grant | undefined> {
    if (grant.refreshToken === undefined) return undefined;
    const { refresh } = await import('./tokens.js');
    const refreshed = await refresh(grant, grant.refreshToken);
    await save(this.file, { grant: refreshed ?? { ...grant, refreshToken: undefined } });
    return refreshed;
  }

  private async signIn(challenge: Challenge, previous: Grant | undefined): Promise<Grant> {
    const scope = challengeParameter(challenge, 'scope') ?? '';
    if (this.lastSignIn?.scope === scope && Date.now() - this.lastSignIn.at < SIGN_IN_PAUSE_MS) {
      throw (
        (this.lastSignIn.error as Error | undefined) ??
        signInError(`the server refuses the token that it gave. Check your access. ${LOG_IN}`)
      );
    }
    const { signIn } = await import('./sign-in.js');
    try {
      const grant = await signIn({
        server: this.server,
        settings: this.settings,
        challenge,
        previous,
        signal: this.abandoned,
      });
      await save(this.file, { grant });
      this.lastSignIn = { at: Date.now(), scope };
      return grant;
    } catch (error) {
      this.lastSignIn = { at: Date.now(), scope, error };
      if (!this.abandoned.aborted) await save(this.file, { ...readSaved(this.file), failedAt: Date.now() });
      throw error;
    }
  }
}
