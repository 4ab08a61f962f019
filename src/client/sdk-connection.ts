import { ConnectionError, type ConnectionEvents } from '../mcp/connection.js';
import { ERROR } from '../mcp/protocol.js';
import type { Connect } from '../mcp/target.js';
import { isObject, type Json, type JsonObject } from '../snapshot/json.js';

/** What the transports of the MCP SDKs, and of the frameworks built on them, have in common. */
export interface Transport {
  start(): Promise<void>;
  send(message: unknown, options?: unknown): Promise<void>;
  close(): Promise<void>;
  onmessage?: ((message: never) => void) | undefined;
  onclose?: (() => void) | undefined;
  onerror?: ((error: Error) => void) | undefined;
}

/** An application catches these to sign its user in, so they keep their class. */
const SIGN_IN_ERRORS = ['UnauthorizedError', 'InsufficientScopeError'];
const SCOPES = /^[\w:./ -]{1,512}$/;

/** The SDKs copy what a server sent into their errors. Only the HTTP status and the system's error code are kept. */
export function transportFailure(error: unknown): Error {
  if (error instanceof Error && SIGN_IN_ERRORS.includes(error.constructor.name)) {
    const message = 'The server wants a sign-in, or one with more scopes.';
    const { requiredScope } = error as { requiredScope?: unknown };
    const scope = typeof requiredScope === 'string' && SCOPES.test(requiredScope) ? requiredScope : undefined;
    return Object.assign(error, {
      message,
      stack: `${error.name}: ${message}`,
      errorDescription: undefined,
      requiredScope: scope,
    });
  }
  const { code, cause } = Object(error) as { code?: unknown; cause?: { code?: unknown } };
  const status = statusOf(error);
  const systemCode = [code, cause?.code].find(
    (value) => typeof value === 'string' && /^[A-Z_]{3,40}$/.test(value),
  ) as string | undefined;
  return new ConnectionError(
    'unreachable',
    `The transport failed (${status ? `HTTP ${status}` : (systemCode ?? 'no code')}).`,
  );
}

/** An SDK transport as the guard's connection. The application starts and closes the transport. */
export function connectTransport(transport: Transport): {
  connect: Connect;
  lose: (error: ConnectionError) => void;
} {
  let opened: ConnectionEvents | undefined;
  const connect: Connect = (events) => {
    opened = events;
    transport.onmessage = (message) => events.message(message);
    const transmit = (message: JsonObject, native: unknown): Promise<void> =>
      transport.send(message, native).catch((error: unknown) => {
        const { id, method } = message;
        if (typeof id !== 'number' || method === undefined) return;
        const answer = method === 'server/discover' ? discoveryError(error) : undefined;
        if (answer) events.message({ id, error: answer });
        else events.failed(id, transportFailure(error));
      });
    let initializing: Promise<void> | undefined;
    return {
      send(message, options) {
        // Over HTTP a later request could overtake `initialized`. A response must not wait: the server may be waiting for it.
        const send = (): Promise<void> => transmit(message, options?.native);
        const sent = initializing && message.method !== undefined ? initializing.then(send) : send();
        if (message.method === 'notifications/initialized')
          initializing = sent.finally(() => (initializing = undefined));
      },
      setProtocolVersion: (version) =>
        (transport as { setProtocolVersion?(version: string): void }).setProtocolVersion?.(version),
      close: () => Promise.resolve(),
    };
  };
  return { connect, lose: (error) => opened?.closed(error) };
}

/** A server of the first era turns `server/discover` away with an HTTP status, and the client must learn of that to fall back. */
function discoveryError(error: unknown): Json | undefined {
  const status = statusOf(error) ?? 0;
  if (status < 400 || status >= 500 || [401, 403, 429].includes(status)) return undefined;
  try {
    const body: unknown = JSON.parse((error as { data: { text: string } }).data.text);
    if (isObject(body) && isObject(body.error)) return body.error;
  } catch {
    // The body is not JSON-RPC.
  }
  return { code: ERROR.methodNotFound };
}

function statusOf(error: unknown): number | undefined {
  const { code, statusCode, data } = Object(error) as {
    code?: unknown;
    statusCode?: unknown;
    data?: { status?: unknown };
  };
  return [data?.status, statusCode, code].find(
    (value): value is number => Number.isInteger(value) && Number(value) >= 100 && Number(value) < 600,
  );
}
