import { hash, randomBytes } from 'node:crypto';

/** The prefix lets secret scanners find a leaked token. */
export function newToken(): { token: string; hash: string } {
  const token = `tvt_${randomBytes(32).toString('base64url')}`;
  return { token, hash: hashOfToken(token) };
}

/** A token is 256 random bits, so a fast hash with no salt gives nothing away. */
export function hashOfToken(token: string): string {
  return hash('sha256', token);
}
