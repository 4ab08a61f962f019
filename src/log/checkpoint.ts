// A signed note in the form that Sigstore's verifiers read: one signature line, and an origin that ends in digits.
import { createHash, createPublicKey, randomInt, sign, verify, type KeyObject } from 'node:crypto';
import type { Tree } from './check.js';

export interface Checkpoint {
  /** Names one log: `NAME - DIGITS`. */
  origin: string;
  size: number;
  /** Base64. */
  root: string;
}

export const ORIGIN = /^[\w.-]{1,128} - \d{1,19}$/;
export const ROOT = /^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$/;

const NOTE = /^(([^\n]+)\n([1-9]\d{0,14})\n([^\n]+)\n)\n— (\S+) ([A-Za-z0-9+/=]{8,200})\n$/;
const KEY_HINT_BYTES = 4;
const logIds = new WeakMap<KeyObject, Buffer>();

export function newOrigin(name: string): string {
  return `${name.replace(/[^\w.-]/g, '-')} - ${randomInt(2 ** 47, 2 ** 48 - 1)}`;
}

export function logName(origin: string): string {
  return origin.slice(0, origin.indexOf(' '));
}

/** The SHA-256 of the public key's SPKI. Exporting a key costs more than signing with it, so it is done once. */
export function logIdOf(key: KeyObject): Buffer {
  let id = logIds.get(key);
  if (!id) {
    const publicKey = key.type === 'private' ? createPublicKey(key) : key;
    id = createHash('sha256')
      .update(publicKey.export({ type: 'spki', format: 'der' }))
      .digest();
    logIds.set(key, id);
  }
  return id;
}

export function treeOf({ size, root }: Checkpoint): Tree {
  return { size, root: Buffer.from(root, 'base64') };
}

export function signCheckpoint({ origin, size, root }: Checkpoint, privateKey: KeyObject): string {
  const text = `${origin}\n${size}\n${root}\n`;
  const signature = Buffer.concat([
    logIdOf(privateKey).subarray(0, KEY_HINT_BYTES),
    sign('sha256', Buffer.from(text), privateKey),
  ]);
  return `${text}\n— ${logName(origin)} ${signature.toString('base64')}\n`;
}

/** What a note claims, with its signature unchecked. */
export function parseCheckpoint(note: string): Checkpoint | undefined {
  return splitNote(note)?.checkpoint;
}

/** The checkpoint, if this key signed it. */
export function openCheckpoint(note: string, publicKey: KeyObject): Checkpoint | undefined {
  const parts = splitNote(note);
  if (!parts) return undefined;
  const { checkpoint, text, signature } = parts;
  const signed =
    signature.subarray(0, KEY_HINT_BYTES).equals(logIdOf(publicKey).subarray(0, KEY_HINT_BYTES)) &&
    verify('sha256', Buffer.from(text), publicKey, signature.subarray(KEY_HINT_BYTES));
  return signed ? checkpoint : undefined;
}

function splitNote(note: string): { checkpoint: Checkpoint; text: string; signature: Buffer } | undefined {
  const [, text = '', origin = '', size, root = '', name, signature = ''] = NOTE.exec(note) ?? [];
  if (!ORIGIN.test(origin) || !ROOT.test(root) || name !== logName(origin)) return undefined;
  return {
    checkpoint: { origin, size: Number(size), root },
    text,
    signature: Buffer.from(signature, 'base64'),
  };
}
