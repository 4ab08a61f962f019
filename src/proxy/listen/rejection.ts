import type { ServerResponse } from 'node:http';
import { stringifyJson } from '../../mcp/json-text.js';
import { ERROR } from '../../mcp/protocol.js';
import type { Json } from '../../snapshot/json.js';

export const ERROR_CODES = { ...ERROR, transport: -32000, headerMismatch: -32020 } as const;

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
