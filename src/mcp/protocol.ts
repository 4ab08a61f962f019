import { isObject, type Json, type JsonObject } from '../snapshot/json.js';
import { ExactNumber } from './json-text.js';

/** Revisions that open with `initialize`, newest first. */
export const INITIALIZE_REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'] as const;
/** The revision in which every request carries an envelope instead. */
export const ENVELOPE_REVISION = '2026-07-28';

export const META = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;

export const ENVELOPE_KEYS = [META.protocolVersion, META.clientInfo, META.clientCapabilities];

/** The fields by which a result of the second era forbids caching. */
export const UNCACHED = { ttlMs: 0, cacheScope: 'private' } as const;

export const ERROR = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  /** Ours, from the range left to implementations. */
  refused: -32010,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

export type RequestId = string | number;

export function isRequestId(id: unknown): id is RequestId {
  return typeof id === 'string' || typeof id === 'number' || id instanceof ExactNumber;
}

export function isRevision(value: unknown): value is string {
  return typeof value === 'string' && /^\d{4}-\d\d-\d\d$/.test(value);
}

/** The object at `key`, or an empty one. */
export function objectAt(parent: Json | undefined, key: string): JsonObject {
  const child = isObject(parent) ? parent[key] : undefined;
  return isObject(child) ? child : {};
}

/** What a request of the second era says about its client. Undefined in the first era. */
export function envelopeOf(params: JsonObject | undefined): JsonObject | undefined {
  const meta = params?._meta;
  if (!isObject(meta) || meta[META.protocolVersion] === undefined) return undefined;
  return Object.fromEntries(ENVELOPE_KEYS.filter((key) => key in meta).map((key) => [key, meta[key]]));
}
