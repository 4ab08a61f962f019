import { randomBytes, timingSafeEqual } from 'node:crypto';

function newSecret(): string {
  return randomBytes(24).toString('base64url');
}

export function isSecret(given: unknown, secret: string): boolean {
  const bytes = Buffer.from(typeof given === 'string' ? given : '');
  return bytes.length === secret.length && timingSafeEqual(bytes, Buffer.from(secret));
}

/** The one browser that may use the unlocked key. */
export class Session {
  /**
   * A browser sends a loopback cookie to every port, and so to any program that listens on one.
   * The cookie is therefore bound to a path that no such program can guess.
   */
  readonly base = `/${newSecret()}/`;
  readonly cookie = newSecret();
  readonly formToken = newSecret();
  readonly link = newSecret();
  #linkUsed = false;
  #notice: string | undefined;

  useLink(given: unknown): boolean {
    if (this.#linkUsed || !isSecret(given, this.link)) return false;
    this.#linkUsed = true;
    return true;
  }

  tell(notice: string): void {
    this.#notice = this.#notice === undefined ? notice : `${this.#notice} ${notice}`;
  }

  takeNotice(): string | undefined {
    const notice = this.#notice;
    this.#notice = undefined;
    return notice;
  }
}
