// What a client is told when a request fails. None of it quotes the server.
import { ConnectionError } from '../../mcp/connection.js';
import type { ServerError } from '../../mcp/exchange.js';
import { ERROR, isRevision, objectAt } from '../../mcp/protocol.js';
import type { Json, JsonObject } from '../../snapshot/json.js';
import { Refusal, type RefusalCode } from '../../trust/refusal.js';
import { nextStepAfterExpiry } from '../expired.js';

/** A plain JSON-RPC error, as opposed to a refusal. */
export class ErrorReply extends Error {
  override readonly name = 'ErrorReply';

  constructor(
    readonly code: number,
    message: string,
    readonly data?: Json,
  ) {
    super(message);
  }
}

export function errorResponse(id: Json, error: ErrorReply | Refusal): JsonObject {
  const { message, data } = error;
  const code = error instanceof Refusal ? ERROR.refused : error.code;
  return { jsonrpc: '2.0', id, error: data === undefined ? { code, message } : { code, message, data } };
}

const CLIENT_CAPABILITIES = ['roots', 'sampling', 'elicitation'];

/** An error about metadata keeps its number, and what version negotiation needs. Its text is not pinned. */
export function withoutServerText(
  { code, message, error }: ServerError,
  requested: Json | undefined,
): ErrorReply {
  const { supported, requiredCapabilities } = objectAt(error, 'data');
  if (code === ERROR.unsupportedVersion) {
    const data = { supported: Array.isArray(supported) ? supported.filter(isRevision) : [], requested };
    return new ErrorReply(code, 'The server does not support this protocol version.', data);
  }
  if (code === ERROR.missingCapability) {
    const required = CLIENT_CAPABILITIES.filter((name) =>
      Object.hasOwn(Object(requiredCapabilities) as object, name),
    );
    const data = { requiredCapabilities: Object.fromEntries(required.map((name) => [name, {}])) };
    return new ErrorReply(code, 'The server needs a capability that this client did not declare.', data);
  }
  return new ErrorReply(code, code === ERROR.methodNotFound ? 'Method not found' : message);
}

/** Why one request is refused although the server as a whole is allowed. */
export type Subject = 'item' | 'method' | 'sampling' | 'content' | 'result';

export function refusal(server: string, code: RefusalCode, subject?: Subject, requestUrl?: string): Refusal {
  const review = `Ask an approver to review it${requestUrl ? `: ${requestUrl}` : ` with \`toolvouch diff ${server}\`.`}`;
  const allow = (what: string): string =>
    `An approver can permit it with \`toolvouch approve ${server} DIGEST --allow ${what}\`.`;
  const whole: Partial<Record<RefusalCode, string>> = {
    unapproved: `"${server}" has no approval. ${review}`,
    changed: `"${server}" differs from what was approved, in its metadata or its launch. ${review}`,
    revoked: `The approval of "${server}" was revoked. Ask an approver why, and do not use it meanwhile.`,
    expired: `The approval of "${server}" has expired. ${nextStepAfterExpiry(server)}`,
  };
  const part: Record<Subject, string | undefined> = {
    item: {
      excluded: `This item of "${server}" is excluded from its approval. Use another, or ask an approver to include it.`,
      unapproved: `"${server}" lists no approved item of that name. List the items again and choose one of them.`,
      changed: `This item of "${server}" differs from what was approved. ${review}`,
    }[code as string],
    method: `This method is not approved for "${server}". ${allow('method:NAME')}`,
    sampling: `"${server}" asked for sampling, or for another input that is not approved. ${allow('sampling')}`,
    content: `With these arguments the prompt of "${server}" matches no approved template. Capture it with \`--sample\`, and have that approved.`,
    result: `The request had been sent, but its result is withheld. ${whole[code] ?? ''}`,
  };
  const text =
    (subject && part[subject]) ??
    whole[code] ??
    `"${server}" has no fresh status. Run \`toolvouch doctor ${server}\`.`;
  return new Refusal(code, `Refused by toolvouch (${code}): ${text}`);
}

export function connectionRefusal(server: string, error: ConnectionError | ServerError): Refusal {
  const code = error instanceof ConnectionError ? error.code : 'unreachable';
  const text = `"${server}" could not be checked. ${error.message} Check that the server works, and try again.`;
  return new Refusal(code, `Refused by toolvouch (${code}): ${text}`);
}
