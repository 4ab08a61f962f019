import { ConnectionError } from '../../mcp/connection.js';
import { ServerError, type Peer } from '../../mcp/exchange.js';
import { ERROR, isRequestId, META, type RequestId } from '../../mcp/protocol.js';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { Refusal, type RefusalCode } from '../../trust/refusal.js';
import { Announcer } from './announcer.js';
import { Calls, type Call } from './calls.js';
import { connectionRefusal, ErrorReply, errorResponse, withoutServerText } from './errors.js';
import { Filer } from './filer.js';
import { FromServer } from './from-server.js';
import { Gate } from './gate.js';
import type { GuardHost } from './host.js';
import { Inspector } from './inspector.js';
import { MAX_IDLE_CHANGE_DELAY_MS } from './limits.js';
import { lookAlikeKeys } from './look-alike-keys.js';
import { Refresher } from './refresher.js';
import { Relay } from './relay.js';
import type { Context } from './requests/context.js';
import { handlerOf, isKnownRequest } from './requests/routes.js';
import { Upstream } from './upstream.js';
import { allowsMethod, Judge, stops } from './ruling.js';

const PLAIN_NOTIFICATIONS = [
  'notifications/progress',
  'notifications/roots/list_changed',
  'notifications/tasks/status',
];
/** Parameters by which a request names an item. */
const NAMING_PARAMS = ['name', 'uri', 'ref'];

/** The one JSON-RPC filter between a client and a server. */
export class Guard {
  private readonly calls = new Calls();
  private readonly context: Context;
  private readonly refresher: Refresher;
  private readonly fromServer: FromServer;
  private readonly filer: Filer | undefined;
  private idleChanges = 0;
  private changeTimer: NodeJS.Timeout | undefined;
  private hasClient = false;
  private closing: Promise<void> | undefined;

  constructor(private readonly host: GuardHost) {
    const { standing, requests } = host.services;
    const peer: Peer = {
      request: (...message) => this.fromServer.request(...message),
      notification: (...message) => this.fromServer.notification(...message),
      closed: (error) => host.ended(connectionRefusal(host.server, error)),
    };
    const upstream = new Upstream(
      host.connect,
      peer,
      (time) => this.calls.wasBusySince(time),
      ({ items }) => inspector.show({ ...inspector.shown, handshake: items }),
    );
    const inspector: Inspector = new Inspector(
      standing,
      new Judge(host.launch, host.surroundings.machine),
      host.held ?? new Set(),
      (ruling, basis) => {
        this.filer?.onRuling(ruling, basis);
        announcer.onRuling(ruling);
      },
    );
    this.refresher = new Refresher(upstream, inspector);
    this.filer = requests && new Filer(host, requests, upstream, () => inspector.ruling());
    const gate = new Gate(host, inspector, upstream, this.refresher, () => this.filer?.url);
    const announcer = new Announcer(host, this.calls, (code) => gate.refusal(code));
    const relay = new Relay(upstream, this.calls, inspector, gate);
    this.context = { host, gate, inspector, upstream, relay, announcer, cursors: new Map() };
    this.fromServer = new FromServer(this.context, this.calls, () => this.onListChanged());
    standing.onChange(() => {
      if (this.hasClient && !this.closing) inspector.ruling();
    });
  }

  /** Takes one message from the client. Resolves to the response, if it has one, and rejects with a `Refusal`. */
  async handle(message: unknown, native?: unknown): Promise<JsonObject | undefined> {
    this.hasClient = true;
    const { id, method, params } = isObject(message) ? message : ({} as JsonObject);
    if (typeof method === 'string' && (isObject(params) || params === undefined || params === null)) {
      if (isRequestId(id)) return this.request(id, method, params ?? undefined, native);
      if (id === undefined)
        return this.notification(method, params ?? undefined, native).then(() => undefined);
    } else if (method === undefined && isObject(message) && ('result' in message || 'error' in message)) {
      this.fromServer.answered(message, native);
      return undefined;
    }
    return errorResponse(
      isRequestId(id) ? id : null,
      new ErrorReply(ERROR.invalidRequest, 'This is not a JSON-RPC message.'),
    );
  }

  /** For a client that cancels without a message. */
  cancel(id: unknown): void {
    const call = this.calls.byClientId(id);
    if (call) this.context.relay.cancel(call);
  }

  close(): Promise<void> {
    return (this.closing ??= this.shutDown());
  }

  private async shutDown(): Promise<void> {
    const { standing, uses } = this.host.services;
    clearTimeout(this.changeTimer);
    for (const call of this.calls.all()) this.context.relay.cancel(call);
    await this.filer?.finish();
    standing.close();
    await Promise.all([this.context.upstream.close(), uses?.close()]);
  }

  private async request(
    id: RequestId,
    method: string,
    params: JsonObject | undefined,
    native: unknown,
  ): Promise<JsonObject | undefined> {
    let call: Call | undefined;
    let refused: RefusalCode | undefined;
    try {
      if (this.closing) throw new ConnectionError('unreachable', 'The connection was closed.');
      if (
        params &&
        [params, params.ref].some(
          (named) => isObject(named) && lookAlikeKeys(named, NAMING_PARAMS).length > 0,
        )
      ) {
        throw new ErrorReply(
          ERROR.invalidParams,
          'A parameter differs from "name", "uri" or "ref" only in case. Spell it in lower case.',
        );
      }
      call = this.calls.begin(id, method, params, native);
      if (call.envelope ?? method === 'initialize') this.context.upstream.envelope = call.envelope;
      const result = await handlerOf(method)(this.context, call);
      if (method === 'server/discover') this.checkInBackground();
      return call.cancelled ? undefined : { jsonrpc: '2.0', id, result };
    } catch (error) {
      if (call?.cancelled) return undefined;
      if (error instanceof ErrorReply) return errorResponse(id, error);
      if (error instanceof ServerError) {
        return errorResponse(
          id,
          withoutServerText(error, call?.envelope?.[META.protocolVersion] ?? params?.protocolVersion),
        );
      }
      const thrown = error instanceof ConnectionError ? connectionRefusal(this.host.server, error) : error;
      if (thrown instanceof Refusal) refused = thrown.code;
      throw thrown;
    } finally {
      if (call) this.end(call, refused);
    }
  }

  private end(call: Call, refused: RefusalCode | undefined): void {
    this.calls.end(call);
    const { item, ruling, unspoken, upstreamId } = call;
    const outcome = refused ?? unspoken ?? (ruling && upstreamId !== undefined ? 'allowed' : undefined);
    if (!outcome) return;
    this.host.services.uses?.record({
      item: ruling?.coverage?.names(item) ? item : '',
      digest: ruling?.approval?.digest,
      outcome,
      observed: !refused && unspoken !== undefined && ruling?.observing === true,
    });
  }

  private async notification(method: string, params: JsonObject | undefined, native: unknown): Promise<void> {
    const { announcer, gate, inspector, relay, upstream } = this.context;
    if (method === 'notifications/initialized') {
      announcer.isListening = true;
      await gate.beforeDelivery().catch((error: unknown) => {
        throw error instanceof ConnectionError || error instanceof ServerError
          ? connectionRefusal(this.host.server, error)
          : error;
      });
    } else if (method === 'notifications/cancelled') {
      const call = this.calls.byClientId(params?.requestId);
      if (call) relay.cancel(call, params);
    } else if (upstream.isReady) {
      // A request without an id is still a request, and some servers would act on it.
      const ruling = inspector.ruling();
      const isAllowed = !isKnownRequest(method) && (ruling.observing || allowsMethod(ruling, method));
      const isPlain = PLAIN_NOTIFICATIONS.includes(method) && ruling.approval !== undefined;
      if (isPlain || (isAllowed && !stops(ruling))) upstream.exchange.tell({ method, params }, { native });
    }
  }

  /** A server that announces a change after every list would keep the guard listing, so idle announcements wait longer and longer. */
  private onListChanged(): void {
    this.refresher.outdate();
    if (this.changeTimer || !this.context.upstream.isReady) return;
    const delay = Math.min(MAX_IDLE_CHANGE_DELAY_MS, 2 ** this.idleChanges++ - 1);
    this.changeTimer = setTimeout(() => {
      this.changeTimer = undefined;
      if (this.refresher.isOutdated) this.checkInBackground();
    }, delay).unref();
  }

  /** A refusal here is not lost: the ruling stands, and the next request meets it. */
  private checkInBackground(): void {
    const { gate, inspector } = this.context;
    const before = inspector.shown;
    if (this.closing) return;
    gate.beforeDelivery().then(
      () => {
        if (inspector.shown !== before) this.idleChanges = 0;
      },
      () => undefined,
    );
  }
}
