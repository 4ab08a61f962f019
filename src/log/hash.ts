// RFC 6962, section 2.1. The prefixes keep a leaf from passing as a node.
import { hash } from 'node:crypto';

const LEAF_PREFIX = Buffer.of(0);
const NODE_PREFIX = Buffer.of(1);

export const EMPTY_ROOT: Buffer = hash('sha256', '', 'buffer');

export function leafHash(leaf: Uint8Array): Buffer {
  return sha256([LEAF_PREFIX, leaf]);
}

export function nodeHash(left: Uint8Array, right: Uint8Array): Buffer {
  return sha256([NODE_PREFIX, left, right]);
}

/** By way of text, because a buffer outside Node's pool costs more to make and to collect than the hash. */
function sha256(parts: Uint8Array[]): Buffer {
  return Buffer.from(hash('sha256', Buffer.concat(parts), 'binary'), 'binary');
}

/** The root over complete subtrees that stand side by side, largest first. */
export function joinSubtrees(hashes: readonly Buffer[]): Buffer {
  return hashes.length === 0 ? EMPTY_ROOT : hashes.reduceRight((right, left) => nodeHash(left, right));
}

export function encodeHashes(hashes: readonly Buffer[]): string[] {
  return hashes.map((hash) => hash.toString('base64'));
}

export function decodeHashes(hashes: readonly string[]): Buffer[] {
  return hashes.map((hash) => Buffer.from(hash, 'base64'));
}
