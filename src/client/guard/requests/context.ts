import { ConnectionError } from '../../../mcp/connection.js';
import { ERROR, META, UNCACHED } from '../../../mcp/protocol.js';
import type { JsonObject } from '../../../snapshot/json.js';
import { valueOf } from '../../../snapshot/live.js';
import type { Announcer } from '../announcer.js';
import type { Call } from '../calls.js';
import { ErrorReply } from '../errors.js';
import type { Gate } from '../gate.js';
import type { GuardHost } from '../host.js';
import type { Inspector } from '../inspector.js';
import type { Relay } from '../relay.js';
import type { Upstream } from '../upstream.js';
import { stops, withholds } from '../ruling.js';

/** The parts of one guard, as the handlers of requests see them. */
export interface Context {
  host: GuardHost;
  gate: Gate;
  inspector: Inspector;
  upstream: Upstream;
  relay: Relay;
  announcer: Announcer;
  /** The server's cursors, by the stand-ins that the client got. */
  cursors: Map<string, { cursor: string; firstUri: string | undefined }>;
}

/** Resolves to the result for the client. */
export type Handler = (context: Context, call: Call) => Promise<JsonObject>;

/** A result that the guard builds: `fields`, and in the second era the plumbing around them. */
export function rebuilt(
  { inspector }: Context,
  call: Call,
  fields: JsonObject,
  isCacheable = true,
): JsonObject {
  if (!call.envelope) return fields;
  const ruling = inspector.ruling();
  const info = inspector.shown.handshake.find(({ kind }) => kind === 'serverInfo');
  return {
    ...(info &&
      !stops(ruling) &&
      !withholds(ruling, info) && { _meta: { [META.serverInfo]: valueOf(info) } }),
    ...fields,
    resultType: 'complete',
    // A client's cache must not outlive a revocation.
    ...(isCacheable && UNCACHED),
  };
}

export function stringParam({ params }: Call, name: string): string {
  const value = params?.[name];
  if (typeof value !== 'string')
    throw new ErrorReply(ERROR.invalidParams, `The parameter "${name}" must be a string.`);
  return value;
}

/** In place of pinned content a server may first ask for input. Only the asking passes. */
export function inputRequired(
  { relay }: Context,
  call: Call,
  { inputRequests, requestState }: JsonObject,
): JsonObject {
  const state = typeof requestState === 'string' && { requestState };
  if (!call.envelope)
    throw new ConnectionError(
      'invalid',
      'The server sent a kind of result that this protocol version lacks.',
    );
  return relay.runtimeResult(call, {
    resultType: 'input_required',
    ...(inputRequests && { inputRequests }),
    ...state,
  });
}
