import { ServerError } from '../../mcp/exchange.js';
import { ENVELOPE_KEYS, META, objectAt, UNCACHED } from '../../mcp/protocol.js';
import { Repeat } from '../../mcp/repeat.js';
import { isObject, without, type Json, type JsonObject } from '../../snapshot/json.js';
import { liveItem, valueOf, type LiveItem } from '../../snapshot/live.js';
import type { Call, Calls } from './calls.js';
import { ErrorReply } from './errors.js';
import type { Gate } from './gate.js';
import type { Inspector } from './inspector.js';
import { withoutLookAlikes } from './look-alike-keys.js';
import type { Upstream } from './upstream.js';
import { allowsMethod, itemCode, stops, withholds, type Ruling } from './ruling.js';

const CANCELLED = new Error('The request was cancelled.');
const PLAIN_INPUTS = ['elicitation/create', 'roots/list'];
/** Fields that carry metadata, under any spelling that a lenient client would read as them. */
const CARRIERS = ['_meta', 'inputRequests', 'method'];

/** Whether the terms let the server ask the client for this. */
export function mayAsk(ruling: Ruling, method: Json | undefined): boolean {
  if (typeof method !== 'string') return false;
  const isAllowed =
    method === 'sampling/createMessage'
      ? ruling.terms.allow.includes('sampling')
      : allowsMethod(ruling, method);
  return PLAIN_INPUTS.includes(method) || isAllowed || ruling.observing;
}

/** Sends the client's requests on, and takes the metadata out of the run-time content that comes back. */
export class Relay {
  private readonly serverInfo = new Repeat<LiveItem>();

  constructor(
    private readonly upstream: Upstream,
    private readonly calls: Calls,
    private readonly inspector: Inspector,
    private readonly gate: Gate,
  ) {}

  /** The server's result as it came, for a caller that checks all of it. */
  send(call: Call, tool?: JsonObject): Promise<JsonObject> {
    if (call.cancelled) return Promise.reject(CANCELLED);
    const { exchange, bridged } = this.upstream;
    const id = exchange.newId();
    this.calls.markSent(call, id);
    const params = bridged && call.params ? withoutEnvelope(call.params) : call.params;
    return exchange.request(id, call.method, params, { tool, native: call.native });
  }

  /** Ends a call without an answer. `params` are those of the client's cancellation, to be sent on. */
  cancel(call: Call, params?: JsonObject): void {
    call.cancelled = true;
    call.onCancel?.();
    const { upstreamId: requestId } = call;
    if (requestId === undefined || !this.upstream.exchange.isWaiting(requestId)) return;
    if (params)
      this.upstream.exchange.tell({ method: 'notifications/cancelled', params: { ...params, requestId } });
    this.upstream.exchange.abandon(requestId, CANCELLED);
  }

  /** For run-time content: the result or error passes, less any metadata that rides in it. */
  async forward(call: Call, tool?: JsonObject): Promise<JsonObject> {
    let result: JsonObject;
    try {
      result = await this.send(call, tool);
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      this.checkNotRevoked(call);
      const { message, data } = error.error;
      throw new ErrorReply(error.code, typeof message === 'string' ? message : error.message, data);
    }
    return this.runtimeResult(call, result);
  }

  runtimeResult(call: Call, result: JsonObject): JsonObject {
    const ruling = this.checkNotRevoked(call);
    const passed = this.scrub(result, call.ruling ?? ruling);
    if (!passed) throw this.gate.refusal('unapproved', 'sampling');
    if (!call.envelope) return passed;
    const isCached = 'cacheScope' in passed || call.method === 'resources/read';
    return { resultType: 'complete', ...passed, ...(isCached && UNCACHED) };
  }

  /** A result, or a notification's parameters. Undefined when it asks the client for an input that is not allowed. */
  scrub(content: JsonObject, ruling: Ruling): JsonObject | undefined {
    let scrubbed = withoutLookAlikes(content, CARRIERS);
    if ((scrubbed.inputRequests ?? null) !== null) {
      if (!isObject(scrubbed.inputRequests)) return undefined;
      const inputs = Object.entries(scrubbed.inputRequests).map(
        ([key, input]) => [key, isObject(input) ? withoutLookAlikes(input, CARRIERS) : {}] as const,
      );
      if (!inputs.every(([, input]) => mayAsk(ruling, input.method))) return undefined;
      scrubbed = { ...scrubbed, inputRequests: Object.fromEntries(inputs) };
    }
    return isObject(scrubbed._meta) ? { ...scrubbed, _meta: this.scrubMeta(scrubbed._meta) } : scrubbed;
  }

  /** A change does not void the result of a call that was allowed, but a revocation does. */
  private checkNotRevoked(call: Call): Ruling {
    const ruling = this.inspector.ruling();
    if (ruling.code === 'revoked' || this.lostItsApproval(call, ruling))
      this.gate.demand(call, ruling, 'revoked', 'result');
    return ruling;
  }

  /** A server that has changed since the call no longer looks like the revoked release, and is ruled only `changed`. */
  private lostItsApproval({ item, ruling: before }: Call, ruling: Ruling): boolean {
    if ((ruling.code ?? itemCode(ruling, item)) === undefined) return false;
    const ended = this.inspector.standing?.ended ?? [];
    return ended.some(({ digest, code }) => code === 'revoked' && digest === before?.approval?.digest);
  }

  private scrubMeta(meta: JsonObject): JsonObject {
    const reserved = [META.serverInfo, META.subscriptionId];
    const rest = without(withoutLookAlikes(meta, reserved), ...reserved);
    const subscription = this.calls.byUpstreamId(meta[META.subscriptionId]);
    if (subscription) rest[META.subscriptionId] = subscription.id;
    const info = meta[META.serverInfo];
    if (isObject(info)) {
      const item = this.serverInfo.read(meta, info, () => liveItem('serverInfo', '', info));
      const ruling = this.inspector.assess([item]);
      if (!stops(ruling) && !withholds(ruling, item)) rest[META.serverInfo] = valueOf(item);
    }
    return rest;
  }
}

function withoutEnvelope(params: JsonObject): JsonObject {
  return {
    ...params,
    _meta: without(objectAt(params, '_meta'), ...ENVELOPE_KEYS),
  };
}
