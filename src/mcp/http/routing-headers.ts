// From revision 2026-07-28, headers mirror parts of the body so that gateways can route without parsing it.
import { isObject, type Json, type JsonObject } from '../../snapshot/json.js';
import { ExactNumber } from '../json-text.js';
import { META, objectAt } from '../protocol.js';

const NAME_FIELDS = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
  ['events/poll', 'name'],
  ['events/stream', 'name'],
  ['events/subscribe', 'name'],
  ['events/unsubscribe', 'name'],
]);
const HEADER_NAME = /^[!#$%&'*+.^_`|~\w-]+$/;
const ENCODED = /^=\?base64\?(.*)\?=$/;

export function metaOf(message: JsonObject): JsonObject {
  return objectAt(message.params, '_meta');
}

/** The revision that a message names for itself, which none does before 2026-07-28. */
export function claimedVersion(message: JsonObject): string | undefined {
  const version = metaOf(message)[META.protocolVersion];
  return typeof version === 'string' ? version : undefined;
}

/** What `Mcp-Name` mirrors, for the methods that have it. */
export function routingName({ method, params }: JsonObject): string | undefined {
  const field = typeof method === 'string' ? NAME_FIELDS.get(method) : undefined;
  const name = field !== undefined && isObject(params) ? params[field] : undefined;
  return typeof name === 'string' ? name : undefined;
}

export function routingHeaders(message: JsonObject, tool?: JsonObject): Record<string, string> {
  const name = routingName(message);
  const values = parameterValues(
    tool?.inputSchema,
    isObject(message.params) ? message.params.arguments : undefined,
  );
  if (name !== undefined) values.push(['mcp-name', name]);
  if (typeof message.method === 'string') values.push(['mcp-method', message.method]);
  return Object.fromEntries(values.map(([header, value]) => [header, encodeHeaderValue(value)]));
}

/** The arguments that a schema marks with `x-mcp-header`, each with its header's name. */
export function parameterValues(schema: Json | undefined, value: Json | undefined): [string, string][] {
  if (!isObject(schema)) return [];
  const { properties, 'x-mcp-header': name } = schema;
  if (isObject(value) && isObject(properties)) {
    return Object.keys(properties).flatMap((key) => parameterValues(properties[key], value[key]));
  }
  if (typeof name !== 'string' || !HEADER_NAME.test(name)) return [];
  const text = primitiveText(value);
  return text === undefined ? [] : [[`mcp-param-${name.toLowerCase()}`, text]];
}

function primitiveText(value: unknown): string | undefined {
  if (typeof value === 'string' || typeof value === 'boolean') return String(value);
  const number = value instanceof ExactNumber ? Number(value.text) : value;
  // A larger number has no header form.
  return typeof number === 'number' && Math.abs(number) <= Number.MAX_SAFE_INTEGER
    ? String(number)
    : undefined;
}

export function encodeHeaderValue(value: string): string {
  const isPlain = /^[\t -~]+$/.test(value) && value === value.trim() && !ENCODED.test(value);
  return isPlain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;
}

/** Undefined when the Base64 is malformed. */
export function decodeHeaderValue(value: string): string | undefined {
  const base64 = ENCODED.exec(value)?.[1];
  if (base64 === undefined) return value;
  const bytes = Buffer.from(base64, 'base64');
  return bytes.toString('base64') === base64 ? bytes.toString() : undefined;
}
