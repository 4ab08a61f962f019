// A public key as people pass it around: the base64 inside its PEM form, on one line.
import { UsageError } from '../trust/errors.js';
import { keyKind, publicPem } from '../trust/keys.js';

export function keyLine(pem: string): string {
  return publicPem(pem).replace(/-----[A-Z ]+-----|\s/g, '');
}

/** Takes that line or a whole PEM. The error never quotes the text, which may be a private key. */
export function parsePublicKey(text: string, what: string): string {
  const body = text.replace(/-----(BEGIN|END) PUBLIC KEY-----|\s/g, '');
  const pem = `-----BEGIN PUBLIC KEY-----\n${body}\n-----END PUBLIC KEY-----\n`;
  if (keyKind(pem)) return publicPem(pem);
  throw new UsageError(
    `${what} must be a public key: the line that \`toolvouch key show\` prints, or a PEM public key (P-256, Ed25519 or RSA).`,
  );
}
