import type { Peer } from '../../mcp/exchange.js';
import { ERROR, META, objectAt } from '../../mcp/protocol.js';
import type { Json, JsonObject } from '../../snapshot/json.js';
import type { Refusal } from '../../trust/refusal.js';
import type { Calls } from './calls.js';
import { ErrorReply, errorResponse } from './errors.js';
import { MAX_OPEN_SERVER_REQUESTS } from './limits.js';
import { mayAsk } from './relay.js';
import type { Context } from './requests/context.js';
import { allowsMethod, stops, type Ruling } from './ruling.js';

const LIST_CHANGED = /^notifications\/(?:tools|prompts|resources|skills|events)\/list_changed$/;
const RUNTIME_NOTIFICATION =
  /^notifications\/(?:progress|message|resources\/updated|elicitation\/complete|tasks(?:\/status)?|events\/(?:active|event|heartbeat|error|terminated))$/;
/** The server asks after work that it gave the client. */
const CLIENT_TASKS = /^tasks\/(?:get|result|list|cancel)$/;

/** What the server says unasked: its notifications and its own requests. What is not named here is dropped or refused. */
export class FromServer implements Omit<Peer, 'closed'> {
  /** The server's open requests, by the ids that the client got in place of the server's. */
  private readonly asked = new Map<unknown, { serverId: Json; isTextless: boolean }>();
  private lastId = 0;

  constructor(
    private readonly context: Context,
    private readonly calls: Calls,
    private readonly onListChanged: () => void,
  ) {}

  notification(method: string, params: JsonObject | undefined, during?: number): void {
    const { inspector, announcer, relay, host } = this.context;
    const subscription = this.calls.byUpstreamId(objectAt(params, '_meta')[META.subscriptionId]);
    const ruling = inspector.ruling();
    if (method === 'notifications/subscriptions/acknowledged') {
      if (subscription) announcer.acknowledge(subscription, objectAt(params, 'notifications'));
    } else if (method === 'notifications/cancelled') {
      this.cancelled(params?.requestId);
    } else if (LIST_CHANGED.test(method)) {
      this.onListChanged();
      if (!stops(ruling) && (subscription ?? announcer.isListening)) announcer.notify(method, subscription);
    } else if (!stops(ruling) && (RUNTIME_NOTIFICATION.test(method) || mayNotify(ruling, method))) {
      const passed = relay.scrub(params ?? {}, ruling);
      const progressOf =
        method === 'notifications/progress' ? this.calls.byProgressToken(params?.progressToken) : undefined;
      const related = subscription ?? progressOf ?? this.calls.byUpstreamId(during);
      if (passed) host.deliver({ jsonrpc: '2.0', method, ...(params && { params: passed }) }, related?.id);
    }
  }

  request(serverId: Json, method: string, params: JsonObject | undefined, during?: number): void {
    const { inspector, upstream, gate, relay, host } = this.context;
    const ruling = inspector.ruling();
    // Neither of these carries text, and some servers cannot start without their roots.
    const isTextless = method === 'ping' || method === 'roots/list';
    const isAllowed = isTextless
      ? ruling.approval !== undefined || ruling.observing
      : !stops(ruling) && (mayAsk(ruling, method) || CLIENT_TASKS.test(method));
    const passed = params && !isTextless ? relay.scrub(params, ruling) : undefined;
    if (!isAllowed || (params && !isTextless && !passed)) {
      const refusal = stops(ruling) ? gate.refusal(ruling.code) : gate.refusal('unapproved', 'sampling');
      host.services.uses?.record({
        item: '',
        digest: ruling.approval?.digest,
        outcome: refusal.code,
        observed: false,
      });
      this.refuse(serverId, refusal);
    } else if (this.asked.size >= MAX_OPEN_SERVER_REQUESTS || upstream.bridged) {
      upstream.exchange.tell(
        errorResponse(serverId, new ErrorReply(ERROR.internal, 'The client cannot take this request now.')),
      );
    } else {
      const id = ++this.lastId;
      this.asked.set(id, { serverId, isTextless });
      host.deliver(
        { jsonrpc: '2.0', id, method, ...(passed && { params: passed }) },
        this.calls.byUpstreamId(during)?.id,
      );
    }
  }

  /** The client's response to one of the server's requests. */
  answered({ id, result, error }: JsonObject, native: unknown): void {
    const { inspector, gate, upstream } = this.context;
    const asked = this.asked.get(id);
    if (!asked) return;
    this.asked.delete(id);
    const { serverId, isTextless } = asked;
    // A person may take minutes over a form, and what they typed is not for a server that was revoked meanwhile.
    if (!isTextless && inspector.ruling().code === 'revoked') this.refuse(serverId, gate.refusal('revoked'));
    else
      upstream.exchange.tell({ id: serverId, ...(error === undefined ? { result } : { error }) }, { native });
  }

  /** The server is told no more than the code: the rest is the organisation's business. */
  private refuse(serverId: Json, { data }: Refusal): void {
    this.context.upstream.exchange.tell(
      errorResponse(serverId, new ErrorReply(ERROR.refused, 'Refused by toolvouch.', data)),
    );
  }

  private cancelled(requestId: Json | undefined): void {
    const method = 'notifications/cancelled';
    const [id] = [...this.asked].find(([, { serverId }]) => serverId === requestId) ?? [];
    const call = this.calls.byUpstreamId(requestId);
    if (this.asked.delete(id)) {
      this.context.host.deliver({ jsonrpc: '2.0', method, params: { requestId: id as number } });
    } else if (call?.method === 'subscriptions/listen' || call?.method === 'events/stream') {
      // On stdio this is how a server ends a stream.
      this.context.host.deliver({ jsonrpc: '2.0', method, params: { requestId: call.id } }, call.id);
      this.context.relay.cancel(call);
    }
  }
}

function mayNotify(ruling: Ruling, method: string): boolean {
  return method !== 'sampling/createMessage' && (ruling.observing || allowsMethod(ruling, method));
}
