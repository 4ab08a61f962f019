// A private key at rest: PKCS #8 under AES-256-GCM, keyed by scrypt. The public half stays readable.
import {
  createCipheriv,
  createDecipheriv,
  createPrivateKey,
  generateKeyPairSync,
  randomBytes,
  scrypt,
  type KeyObject,
} from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { makePrivateFolder } from '../client/private-file.js';
import { readText } from '../client/text-file.js';
import { UsageError } from '../trust/errors.js';
import { publicPem } from '../trust/keys.js';
import * as shape from '../trust/shapes.js';
import { KEY_COST, MAX_KEY_COST, MAX_KEY_FILE_BYTES, MIN_PASSPHRASE_LENGTH } from './limits.js';

const FORMAT = 'toolvouch.key/v1';
const CIPHER = 'aes-256-gcm';
const TAG_BYTES = 16;

const keyFileSchema = z.strictObject({
  format: z.literal(FORMAT),
  publicKey: shape.publicKey,
  cost: z.int().check(
    z.minimum(2),
    z.maximum(MAX_KEY_COST),
    z.refine((cost) => Number.isInteger(Math.log2(cost))),
  ),
  salt: z.base64(),
  nonce: z.base64(),
  ciphertext: z.base64(),
});
export type LockedKey = z.infer<typeof keyFileSchema>;

export function generateKey(): KeyObject {
  return generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
}

export async function lockKey(key: KeyObject, passphrase: string, cost = KEY_COST): Promise<LockedKey> {
  checkNewPassphrase(passphrase);
  const publicKey = publicPem(key);
  const salt = randomBytes(16);
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, await stretch(passphrase, salt, cost), nonce);
  cipher.setAAD(Buffer.from(publicKey));
  const ciphertext = Buffer.concat([
    cipher.update(key.export({ type: 'pkcs8', format: 'der' })),
    cipher.final(),
    cipher.getAuthTag(),
  ]);
  return {
    format: FORMAT,
    publicKey,
    cost,
    salt: salt.toString('base64'),
    nonce: nonce.toString('base64'),
    ciphertext: ciphertext.toString('base64'),
  };
}

export async function unlockKey(locked: LockedKey, passphrase: string): Promise<KeyObject> {
  const secret = await stretch(passphrase, Buffer.from(locked.salt, 'base64'), locked.cost);
  const ciphertext = Buffer.from(locked.ciphertext, 'base64');
  try {
    const nonce = Buffer.from(locked.nonce, 'base64');
    const decipher = createDecipheriv(CIPHER, secret, nonce, { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(locked.publicKey));
    decipher.setAuthTag(ciphertext.subarray(-TAG_BYTES));
    const key = Buffer.concat([decipher.update(ciphertext.subarray(0, -TAG_BYTES)), decipher.final()]);
    return createPrivateKey({ key, type: 'pkcs8', format: 'der' });
  } catch {
    throw new UsageError(
      'The passphrase is wrong, or the key file is damaged. Nothing was signed. Try again.',
    );
  }
}

export function checkNewPassphrase(passphrase: string): void {
  if (passphrase.length < MIN_PASSPHRASE_LENGTH) {
    throw new UsageError(
      `A passphrase needs at least ${MIN_PASSPHRASE_LENGTH} characters. Choose a longer one.`,
    );
  }
}

export function readKeyFile(path: string): LockedKey {
  const text = readText(path, MAX_KEY_FILE_BYTES);
  try {
    return keyFileSchema.parse(JSON.parse(text));
  } catch {
    // The cause is left out because it may quote the key.
    throw new UsageError(
      `${path} is not a key that \`toolvouch key create\` wrote. To sign with another tool's key, write the statement out with --out.`,
    );
  }
}

/** Never replaces a key: one that is lost cannot be made again. */
export function writeKeyFile(path: string, locked: LockedKey): void {
  makePrivateFolder(dirname(path));
  try {
    writeFileSync(path, `${JSON.stringify(locked, null, 2)}\n`, { flag: 'wx', mode: 0o600, flush: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    throw new UsageError(`${path} already exists, and a key is never replaced. Choose another name.`);
  }
}

function stretch(passphrase: string, salt: Buffer, cost: number): Promise<Buffer> {
  const options = { N: cost, r: 8, p: 1, maxmem: 2 * 128 * 8 * MAX_KEY_COST };
  return new Promise((resolve, reject) => {
    // Keyboards and platforms compose accents differently.
    scrypt(passphrase.normalize('NFKC'), salt, 32, options, (error, secret) =>
      error ? reject(error) : resolve(secret),
    );
  });
}
