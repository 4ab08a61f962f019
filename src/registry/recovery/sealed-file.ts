// A file of frames under AES-256-GCM, keyed by scrypt. A frame's nonce is its number and the last frame is
// empty, so none can be changed, moved or dropped.
import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from 'node:crypto';
import { open, type FileHandle } from 'node:fs/promises';
import { messageOf, UsageError } from '../../trust/errors.js';
import { Refusal } from '../../trust/refusal.js';
import { BACKUP_COST, MAX_FRAME_BYTES } from './limits.js';

const MAGIC = Buffer.from('toolvouch.backup/v1\n');
const CIPHER = 'aes-256-gcm';
const SALT_BYTES = 32;
const LENGTH_BYTES = 4;
const TAG_BYTES = 16;

export async function* seal(frames: AsyncIterable<Buffer>, passphrase: string): AsyncGenerator<Buffer> {
  const salt = randomBytes(SALT_BYTES);
  const key = keyOf(passphrase, salt);
  let number = 0;
  const sealed = (frame: Buffer): Buffer => {
    const cipher = createCipheriv(CIPHER, key, nonceOf(number++));
    const length = Buffer.alloc(LENGTH_BYTES);
    length.writeUInt32BE(frame.length);
    return Buffer.concat([length, cipher.update(frame), cipher.final(), cipher.getAuthTag()]);
  };
  yield Buffer.concat([MAGIC, salt]);
  for await (const frame of frames) yield sealed(frame);
  yield sealed(Buffer.alloc(0));
}

/** The file is whole only if this runs to its end. */
export async function* unseal(path: string, passphrase: string): AsyncGenerator<Buffer, void> {
  const unreadable = (error: unknown): never => {
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}. Check the path and its permissions.`);
  };
  const file = await open(path).catch(unreadable);
  const take = async (length: number): Promise<Buffer> => {
    const bytes = length > MAX_FRAME_BYTES ? undefined : await readUpTo(file, length);
    if (bytes?.length === length) return bytes;
    throw damaged(path);
  };
  try {
    if (!MAGIC.equals(await readUpTo(file, MAGIC.length).catch(unreadable))) {
      throw new UsageError(
        `${path} is not a file that \`toolvouch backup\` wrote. An evidence export goes after --catch-up.`,
      );
    }
    const key = keyOf(passphrase, await take(SALT_BYTES));
    for (let number = 0; ; number++) {
      const ciphertext = await take((await take(LENGTH_BYTES)).readUInt32BE());
      const frame = decrypt(key, number, ciphertext, await take(TAG_BYTES));
      if (!frame && number === 0)
        throw new UsageError(
          `The passphrase is wrong, or ${path} is damaged. Nothing was restored. Try again.`,
        );
      if (!frame) throw damaged(path);
      if (frame.length === 0) break;
      yield frame;
    }
    if ((await readUpTo(file, 1)).length > 0) throw damaged(path);
  } finally {
    await file.close();
  }
}

function decrypt(key: Buffer, number: number, ciphertext: Buffer, tag: Buffer): Buffer | undefined {
  const decipher = createDecipheriv(CIPHER, key, nonceOf(number)).setAuthTag(tag);
  try {
    return Buffer.concat([decipher.update(ciphertext), decipher.final()]);
  } catch {
    return undefined;
  }
}

/** A pipe gives what it has, which may be less than is still to come. */
async function readUpTo(file: FileHandle, length: number): Promise<Buffer> {
  const bytes = Buffer.alloc(length);
  let filled = 0;
  while (filled < length) {
    const { bytesRead } = await file.read(bytes, filled, length - filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return bytes.subarray(0, filled);
}

function keyOf(passphrase: string, salt: Buffer): Buffer {
  return scryptSync(passphrase.normalize('NFKC'), salt, 32, { N: BACKUP_COST, maxmem: 2048 * BACKUP_COST });
}

function nonceOf(number: number): Buffer {
  const nonce = Buffer.alloc(12);
  nonce.writeUIntBE(number, 6, 6);
  return nonce;
}

function damaged(path: string): Refusal {
  return new Refusal('invalid', `${path} is damaged or cut short. Nothing was restored. Use another backup.`);
}
