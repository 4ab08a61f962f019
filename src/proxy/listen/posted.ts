import type { IncomingMessage } from 'node:http';
import { ConnectionError } from '../../mcp/connection.js';
import { mediaTypeOf, readBody } from '../../mcp/http/body.js';
import { parseJson } from '../../mcp/json-text.js';
import { MAX_MESSAGE_BYTES } from '../../mcp/limits.js';
import { isRequestId } from '../../mcp/protocol.js';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { MAX_PENDING_REQUESTS } from './limits.js';
import { ERROR_CODES, Rejection } from './rejection.js';

/** The message in a POST, or the batch that revision 2025-03-26 allows. */
export async function readPosted(request: IncomingMessage): Promise<JsonObject | JsonObject[]> {
  if (mediaTypeOf(request) !== 'application/json')
    throw new Rejection(415, 'Content-Type must be application/json.');
  const body = await readBody(request, MAX_MESSAGE_BYTES).catch(() => {
    throw new Rejection(413, `The body is cut off, or larger than ${MAX_MESSAGE_BYTES} bytes.`);
  });
  const value = parse(body);
  if (isMessage(value)) return value;
  if (
    Array.isArray(value) &&
    value.length > 0 &&
    value.length <= MAX_PENDING_REQUESTS &&
    value.every(isMessage)
  )
    return value;
  const message = `The body is not a JSON-RPC message, or a batch of up to ${MAX_PENDING_REQUESTS}.`;
  throw new Rejection(400, message, ERROR_CODES.invalidRequest);
}

export function isRequest(message: JsonObject): boolean {
  return message.method !== undefined && message.id !== undefined;
}

function parse(body: Buffer): unknown {
  try {
    return parseJson(new TextDecoder().decode(body));
  } catch (error) {
    throw new Rejection(
      400,
      error instanceof ConnectionError ? error.message : 'The body is not JSON.',
      ERROR_CODES.parse,
    );
  }
}

function isMessage(value: unknown): value is JsonObject {
  if (!isObject(value) || value.jsonrpc !== '2.0') return false;
  const hasId = isRequestId(value.id);
  if (value.method === undefined) return 'error' in value || (hasId && 'result' in value);
  return typeof value.method === 'string' && (hasId || value.id === undefined);
}
