// A gateway in front of the listener may have judged a request by its headers, so they must agree with the body.
import type { IncomingHttpHeaders } from 'node:http';
import {
  claimedVersion,
  decodeHeaderValue,
  metaOf,
  parameterValues,
  routingName,
} from '../../mcp/http/routing-headers.js';
import { META } from '../../mcp/protocol.js';
import { isObject, type Json, type JsonObject } from '../../snapshot/json.js';
import { ERROR_CODES, Rejection } from './rejection.js';

export function checkStatelessRequest(headers: IncomingHttpHeaders, request: JsonObject): void {
  const version = claimedVersion(request);
  if (version === undefined || !isObject(metaOf(request)[META.clientCapabilities])) {
    const message = `params._meta needs ${META.protocolVersion} and ${META.clientCapabilities}.`;
    throw new Rejection(400, message, ERROR_CODES.invalidParams);
  }
  if (headers['mcp-protocol-version'] !== version) throw mismatch('MCP-Protocol-Version');
  if (headers['mcp-method'] !== request.method) throw mismatch('Mcp-Method');
  const name = routingName(request);
  if (name !== undefined && !mirrors(headers['mcp-name'], name)) throw mismatch('Mcp-Name');
}

export function checkParameterHeaders(
  headers: IncomingHttpHeaders,
  schema: Json | undefined,
  args: Json | undefined,
): void {
  for (const [header, value] of parameterValues(schema, args)) {
    if (!mirrors(headers[header], value)) throw mismatch(header);
  }
}

function mirrors(header: string | string[] | undefined, value: string): boolean {
  return typeof header === 'string' && decodeHeaderValue(header) === value;
}

function mismatch(header: string): Rejection {
  return new Rejection(
    400,
    `The header ${header} is missing or disagrees with the body.`,
    ERROR_CODES.headerMismatch,
  );
}
