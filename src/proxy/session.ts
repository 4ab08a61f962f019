import { ErrorReply, errorResponse } from '../client/guard/errors.js';
import { Guard } from '../client/guard/guard.js';
import type { GuardHost, GuardServices } from '../client/guard/host.js';
import { isKnownRequest } from '../client/guard/requests/routes.js';
import { ERROR } from '../mcp/protocol.js';
import { isObject, type Json, type JsonObject } from '../snapshot/json.js';
import { messageOf } from '../trust/errors.js';
import { Refusal } from '../trust/refusal.js';

/** What every session of one proxy shares. */
export interface ProxyPlan extends Pick<
  GuardHost,
  'server' | 'surroundings' | 'launch' | 'held' | 'connect'
> {
  openServices(): GuardServices;
  /** For the person, on standard error, which editors keep as the server's log. */
  notify(text: string): void;
}

/** One client and its guarded server. A refusal becomes a JSON-RPC error, and the connection stays. */
export class ProxySession {
  private readonly guard: Guard;

  constructor(
    private readonly plan: ProxyPlan,
    deliver: GuardHost['deliver'],
    ended: () => void,
  ) {
    const { server, surroundings, launch, held, connect } = plan;
    const services = plan.openServices();
    // The first request will want the status, and gets any error itself.
    services.standing.load().catch(() => undefined);
    this.guard = new Guard({
      server,
      services,
      surroundings,
      launch,
      staysConnected: true,
      held,
      connect,
      deliver,
      changed: (refusal) =>
        plan.notify(refusal?.message ?? `toolvouch: "${server}" is approved, and its requests pass again.`),
      ended(refusal) {
        plan.notify(refusal.message);
        // The open requests are answered first.
        setImmediate(ended);
      },
    });
  }

  answer(message: unknown): Promise<JsonObject | undefined> {
    return this.guard.handle(message).catch((error: unknown) => {
      if (!(error instanceof Refusal)) this.plan.notify(`toolvouch: ${messageOf(error)}`);
      if (!isObject(message) || message.id === undefined) return undefined;
      return errorResponse(message.id, replyFor(error, message.method));
    });
  }

  close(): Promise<void> {
    return this.guard.close();
  }
}

function replyFor(error: unknown, method: Json | undefined): ErrorReply | Refusal {
  if (!(error instanceof Refusal)) {
    return new ErrorReply(ERROR.internal, "toolvouch could not check this request. See the proxy's log.");
  }
  // Clients try optional methods, and take this number to mean that there is none.
  const isUnknown = error.code === 'unapproved' && typeof method === 'string' && !isKnownRequest(method);
  return isUnknown ? new ErrorReply(ERROR.methodNotFound, error.message, error.data) : error;
}
