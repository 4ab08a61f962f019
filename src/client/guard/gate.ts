import { ConnectionError } from '../../mcp/connection.js';
import { ServerError } from '../../mcp/exchange.js';
import { ERROR } from '../../mcp/protocol.js';
import type { Refusal, RefusalCode } from '../../trust/refusal.js';
import type { Call } from './calls.js';
import { connectionRefusal, refusal, type Subject } from './errors.js';
import type { GuardHost } from './host.js';
import type { Inspector } from './inspector.js';
import type { Refresher } from './refresher.js';
import type { Upstream } from './upstream.js';
import type { Ruling } from './ruling.js';

/** The steps between a request and the server. Each returns a ruling that lets it go on, or throws a `Refusal`. */
export class Gate {
  constructor(
    private readonly host: GuardHost,
    private readonly inspector: Inspector,
    private readonly upstream: Upstream,
    private readonly refresher: Refresher,
    private readonly requestUrl: () => string | undefined,
  ) {}

  /** The ruling on what is known, with no word to the server. */
  async standing(call?: Call): Promise<Ruling> {
    if (this.inspector.ruling().code === 'stale') await this.host.services.standing.load();
    return this.pass(call, this.inspector.ruling());
  }

  /** The same, once the server has been greeted and its handshake checked. */
  async connected(call?: Call): Promise<Ruling> {
    const ruling = await this.standing(call);
    if (this.upstream.isReady) return ruling;
    await this.upstream.ready().catch((error: unknown) => {
      throw this.unlistable(error);
    });
    return this.standing(call);
  }

  /** The ruling on metadata that was fetched after this call arrived. This is promise 2. */
  async beforeDispatch(call: Call): Promise<Ruling> {
    const ruling = this.readyToRefresh() ?? (await this.connected(call));
    const { envelope } = call;
    if (this.refresher.isRecent(ruling, envelope)) return this.pass(call, ruling);
    try {
      await this.refresher.next(envelope);
      // The server announced a change while it answered, or the standing changed, so the answer may be outdated.
      if (this.refresher.isOutdated && this.inspector.ruling().code === undefined)
        await this.refresher.next(envelope);
    } catch (error) {
      const { observing } = await this.standing(call);
      if (!observing || !(error instanceof ConnectionError || error instanceof ServerError))
        throw this.unlistable(error);
      call.unspoken ??= 'unreachable';
    }
    const refreshed = this.inspector.ruling();
    if (refreshed.code !== 'stale') return this.pass(call, refreshed);
    // Without a status that refresh did not know which probes to send.
    return this.beforeDispatch(call);
  }

  /** For delivering metadata. It may share a refresh that is under way, because it delivers what that one checked. */
  async beforeDelivery(call?: Call): Promise<Ruling> {
    const ruling = this.readyToRefresh() ?? (await this.connected(call));
    const { envelope } = call ?? this.upstream;
    if (this.refresher.isRecent(ruling, envelope)) return this.pass(call, ruling);
    try {
      await this.refresher.current(envelope);
    } catch (error) {
      await this.standing(call);
      throw this.unlistable(error);
    }
    return this.standing(call);
  }

  /** The last ruling, if nothing but a refresh stands before the next. It allows nothing by itself. */
  private readyToRefresh(): Ruling | undefined {
    return this.upstream.isReady && this.inspector.mayLookAgain ? this.inspector.ruling() : undefined;
  }

  pass(call: Call | undefined, ruling: Ruling): Ruling {
    this.demand(call, ruling, ruling.code);
    return ruling;
  }

  /** Refuses with `code`, if there is one, unless the policy says only to observe. */
  demand(call: Call | undefined, ruling: Ruling, code: RefusalCode | undefined, subject?: Subject): void {
    if (call) call.ruling = ruling;
    if (code === undefined) return;
    if (!ruling.observing) throw this.refusal(code, subject);
    if (call) call.unspoken ??= code;
  }

  refusal(code: RefusalCode, subject?: Subject): Refusal {
    return refusal(this.host.server, code, subject, this.requestUrl());
  }

  /** A server that cannot be listed is unreachable, but a client can act on an error about its protocol version. */
  unlistable(error: unknown): unknown {
    const isNegotiation = error instanceof ServerError && error.code === ERROR.unsupportedVersion;
    return error instanceof ServerError && !isNegotiation
      ? connectionRefusal(this.host.server, error)
      : error;
  }
}
