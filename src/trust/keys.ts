import { createPublicKey, type KeyObject } from 'node:crypto';
import { logIdOf } from '../log/checkpoint.js';
import { MAX_PARSED_KEYS, MIN_RSA_BITS } from './limits.js';

const parsed = new Map<string, KeyObject>();

/** Parsing a key costs more than verifying with it, so each is parsed once. */
export function publicKeyOf(pem: string): KeyObject {
  let key = parsed.get(pem);
  if (!key) {
    // By way of JWK, so that a key has one encoding and cannot pass as two.
    key = createPublicKey({ key: createPublicKey(pem).export({ format: 'jwk' }), format: 'jwk' });
    if (parsed.size === MAX_PARSED_KEYS) parsed.clear();
    parsed.set(pem, key);
  }
  return key;
}

/** The one text form of a public key, from either half of the pair. */
export function publicPem(key: KeyObject | string): string {
  const publicKey =
    typeof key === 'string' ? publicKeyOf(key) : key.type === 'private' ? createPublicKey(key) : key;
  return publicKey.export({ type: 'spki', format: 'pem' }).toString();
}

/** How a Sigstore bundle names a key. */
export function keyHint(key: KeyObject | string): string {
  return logIdOf(typeof key === 'string' ? publicKeyOf(key) : key).toString('base64');
}

/** Undefined for anything but a public key of a kind that toolvouch accepts. A private key is never accepted. */
export function keyKind(pem: string): 'p256' | 'ed25519' | 'rsa' | undefined {
  if (!/^\s*-----BEGIN PUBLIC KEY-----[\sA-Za-z0-9+/=]+-----END PUBLIC KEY-----\s*$/.test(pem))
    return undefined;
  try {
    const { asymmetricKeyType: type, asymmetricKeyDetails: details } = publicKeyOf(pem);
    if (details?.namedCurve === 'prime256v1') return 'p256';
    if (type === 'rsa' && (details?.modulusLength ?? 0) >= MIN_RSA_BITS) return type;
    return type === 'ed25519' ? type : undefined;
  } catch {
    return undefined;
  }
}
