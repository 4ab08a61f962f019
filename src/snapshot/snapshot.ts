import { createHash } from 'node:crypto';
import { ITEM_KINDS, type Item } from './item.js';
import { canonical, isObject, nestsDeeperThan, type JsonObject } from './json.js';
import {
  MAX_ITEM_DEPTH,
  MAX_ITEMS,
  MAX_LAUNCH_WORDS,
  MAX_NAME_LENGTH,
  MAX_SNAPSHOT_BYTES,
  MAX_TEMPLATES_PER_PROMPT,
} from './limits.js';

export const SNAPSHOT_FORMAT = 'toolvouch.snapshot/v1';

export type Digest = `sha256:${string}`;

/** How the server is started or reached. Its strings are templates: see launch.ts. */
export type Launch = { command: string; args: string[] } | { url: string };

export const UNCAPTURED_CAUSES = [
  'failed',
  'slow',
  'unstable',
  'unrepresentable',
  'secret',
  'unprobed',
] as const;

/** An item that the server lists but that could not be pinned. Every approval of the snapshot excludes it. */
export interface Uncaptured {
  id: string;
  cause: (typeof UNCAPTURED_CAUSES)[number];
}

export interface Snapshot {
  format: typeof SNAPSHOT_FORMAT;
  /** Null when the application owns the launch. The proxy starts nothing on such a snapshot. */
  launch: Launch | null;
  items: Item[];
  uncaptured: Uncaptured[];
}

export class SnapshotError extends Error {
  override readonly name = 'SnapshotError';
}

export function digestOf(bytes: Uint8Array): Digest {
  return `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
}

export const DIGEST_PATTERN = /^sha256:[0-9a-f]{64}$/;

export function isDigest(text: string): text is Digest {
  return DIGEST_PATTERN.test(text);
}

/** A digest's hex digits, or the first `count` of them. */
export function hexOf(digest: string, count?: number): string {
  return digest.replace(/^sha256:/, '').slice(0, count);
}

/** What a person pasted, in the one spelling that digests have. It is not checked. */
export function spelledAsDigest(text: string): string {
  return `sha256:${hexOf(text.trim().toLowerCase())}`;
}

/** The one byte form of a snapshot: the order in which items came, and repeats of them, do not matter. */
export function encodeSnapshot({ launch, items, uncaptured }: Omit<Snapshot, 'format'>): Buffer {
  const itemTexts = items.map((item) => canonical(item));
  const uncapturedTexts = uncaptured.map((entry) => canonical(entry));
  // Assembled by hand so that each item is serialised once. The keys stand in RFC 8785 order.
  const bytes = Buffer.from(
    `{"format":"${SNAPSHOT_FORMAT}","items":${sortedSet(itemTexts)},"launch":${canonical(launch)},"uncaptured":${sortedSet(uncapturedTexts)}}`,
  );
  checkSize(bytes);
  return bytes;
}

/** Accepts only what `encodeSnapshot` writes, so no hashed byte can hide from a reviewer. */
export function parseSnapshot(bytes: Uint8Array): Snapshot {
  checkSize(bytes);
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new SnapshotError('The snapshot is not JSON. Capture the server again.');
  }
  if (!isObject(value) || value.format !== SNAPSHOT_FORMAT) {
    throw new SnapshotError(
      `The snapshot's format is not ${SNAPSHOT_FORMAT}. Upgrade toolvouch, or capture again.`,
    );
  }
  if (
    !isLaunch(value.launch) ||
    !isListOf(value.items, MAX_ITEMS, isItem) ||
    !isListOf(value.uncaptured, MAX_ITEMS, isUncaptured)
  ) {
    throw new SnapshotError(
      `The snapshot is malformed, or is past a limit (${MAX_ITEMS} items, nested ${MAX_ITEM_DEPTH} deep). Capture the server again.`,
    );
  }
  const snapshot = value as unknown as Snapshot;
  if (!encodesTo(snapshot, bytes)) {
    throw new SnapshotError(
      'The snapshot is not in canonical form: it was edited or reformatted. Use the bytes as captured.',
    );
  }
  return snapshot;
}

function encodesTo(snapshot: Snapshot, bytes: Uint8Array): boolean {
  try {
    return encodeSnapshot(snapshot).equals(bytes);
  } catch {
    return false;
  }
}

function sortedSet(texts: string[]): string {
  return `[${[...new Set(texts)].sort().join(',')}]`;
}

function checkSize(bytes: Uint8Array): void {
  if (bytes.length > MAX_SNAPSHOT_BYTES) {
    throw new SnapshotError(
      `The snapshot is larger than ${MAX_SNAPSHOT_BYTES / 2 ** 20} MiB. Start the server with fewer tools.`,
    );
  }
}

function hasOnly(value: unknown, ...keys: string[]): value is JsonObject {
  return isObject(value) && Object.keys(value).every((key) => keys.includes(key));
}

function isListOf(value: unknown, limit: number, isMember: (member: unknown) => boolean): boolean {
  return Array.isArray(value) && value.length <= limit && value.every(isMember);
}

function isString(value: unknown): value is string {
  return typeof value === 'string';
}

function isLaunch(value: unknown): boolean {
  if (value === null) return true;
  if (hasOnly(value, 'url')) return isString(value.url);
  return (
    hasOnly(value, 'command', 'args') &&
    isString(value.command) &&
    isListOf(value.args, MAX_LAUNCH_WORDS, isString)
  );
}

function isItem(item: unknown): boolean {
  return (
    hasOnly(item, 'kind', 'name', 'value', 'content') &&
    ITEM_KINDS.some((kind) => kind === item.kind) &&
    isString(item.name) &&
    item.name.length <= MAX_NAME_LENGTH &&
    item.value !== undefined &&
    !nestsDeeperThan(item.value, MAX_ITEM_DEPTH) &&
    (item.content === undefined || (item.kind === 'prompt' && isPromptContent(item.content)))
  );
}

function isPromptContent(content: unknown): boolean {
  return (
    hasOnly(content, 'probe', 'templates') &&
    isObject(content.probe) &&
    Object.values(content.probe).every(isString) &&
    isListOf(
      content.templates,
      MAX_TEMPLATES_PER_PROMPT,
      (template) => !nestsDeeperThan(template, MAX_ITEM_DEPTH),
    )
  );
}

function isUncaptured(entry: unknown): boolean {
  return (
    hasOnly(entry, 'id', 'cause') &&
    isString(entry.id) &&
    UNCAPTURED_CAUSES.some((cause) => cause === entry.cause)
  );
}
