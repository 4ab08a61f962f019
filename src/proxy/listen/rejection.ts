import type { ServerResponse } from 'node:http';
import { stringifyJson } from '../../mcp/json-text.js';
import type { Json } from '../../snapshot/json.js';

export const ERROR_CODES = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  transport: -32000,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

/** An HTTP request that never reaches the guard. */
export class Rejection extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly code: number = ERROR_CODES.transport,
  ) {
    super(message);
  }

  answer(response: ServerResponse, id: Json = null): void {
    response
      .writeHead(this.status, {
        'content-type': 'application/json',
        ...(this.status === 401 && { 'www-authenticate': 'Bearer' }),
        ...(this.status === 405 && { allow: 'GET, POST, DELETE' }),
        // The rest of the body is not worth reading.
        ...(!response.req.complete && { connection: 'close' }),
      })
      .end(stringifyJson({ jsonrpc: '2.0', id, error: { code: this.code, message: this.message } }));
  }
}
