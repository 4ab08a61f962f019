import type { ServerResponse } from 'node:http';
import { metaOf } from '../../mcp/http/routing-headers.js';
import { stringifyJson } from '../../mcp/json-text.js';
import { META, objectAt } from '../../mcp/protocol.js';
import { isObject, type Json, type JsonObject } from '../../snapshot/json.js';
import { Reply } from './reply.js';
import { Session, type Pending } from './session.js';
import { checkParameterHeaders } from './stateless-headers.js';

const LOG_LEVEL = 'io.modelcontextprotocol/logLevel';

/** From revision 2026-07-28 a request stands alone, so clients share a guard. Each gets only what its own request caused. */
export class SharedSession extends Session {
  /** Of the tools that the guard has listed. */
  private readonly inputSchemas = new Map<unknown, Json | undefined>();

  post(request: JsonObject, response: ServerResponse): void {
    const params = request.params as JsonObject;
    if (request.method === 'tools/call') {
      checkParameterHeaders(response.req.headers, this.inputSchemas.get(params.name), params.arguments);
    }
    this.checkRoom(1);
    const reply = new Reply(response, 1);
    const id = this.register(request, reply);
    const meta = metaOf(request);
    const _meta = meta.progressToken === undefined ? meta : { ...meta, progressToken: id };
    this.hold(reply);
    this.guarded.fromClient({ ...request, id, params: { ...params, _meta } });
    // Closing the stream is how a client of this era cancels.
    reply.onClose(() => {
      if (!this.take(id)) return;
      this.guarded.fromClient({
        jsonrpc: '2.0',
        method: 'notifications/cancelled',
        params: { requestId: id },
      });
    });
  }

  protected route(message: JsonObject, relatedTo: string | number | undefined): void {
    const params = objectAt(message, 'params');
    if (message.method === 'notifications/cancelled') {
      this.take(params.requestId)?.reply.end();
      return;
    }
    const isProgress = message.method === 'notifications/progress';
    const id = isProgress ? params.progressToken : (metaOf(message)[META.subscriptionId] ?? relatedTo);
    const owner =
      id === undefined && message.method === 'notifications/message'
        ? this.onlyCaller()
        : this.pending.get(id);
    if (!owner) return;
    const { progressToken } = metaOf(owner.request);
    if (isProgress && progressToken === undefined) return;
    const restored = { ...withSubscriptionId(params, owner.request), ...(isProgress && { progressToken }) };
    owner.reply.send(stringifyJson({ ...message, params: restored }));
  }

  protected answerFor(request: JsonObject, answer: JsonObject): JsonObject {
    if (!isObject(answer.result)) return answer;
    const { tools } = answer.result;
    if (request.method === 'tools/list' && Array.isArray(tools)) {
      for (const tool of tools.filter(isObject)) this.inputSchemas.set(tool.name, tool.inputSchema);
    }
    return { ...answer, result: withSubscriptionId(answer.result, request) };
  }

  /** A stdio server's log names no request. It is passed on only when one request alone can have caused it. */
  private onlyCaller(): Pending | undefined {
    const [only, other] = [...this.pending.values()].filter(
      ({ request }) => request.method !== 'subscriptions/listen',
    );
    return only && !other && LOG_LEVEL in metaOf(only.request) ? only : undefined;
  }
}

/** A subscription's id is that of the request that opened it. */
function withSubscriptionId(holder: JsonObject, request: JsonObject): JsonObject {
  if (!isObject(holder._meta) || !(META.subscriptionId in holder._meta)) return holder;
  return { ...holder, _meta: { ...holder._meta, [META.subscriptionId]: request.id } };
}
