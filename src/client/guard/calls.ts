import { envelopeOf, ERROR, objectAt, type RequestId } from '../../mcp/protocol.js';
import type { JsonObject } from '../../snapshot/json.js';
import type { RefusalCode } from '../../trust/refusal.js';
import { ErrorReply } from './errors.js';
import { MAX_OPEN_CALLS } from './limits.js';
import type { Ruling } from './ruling.js';

/** One request of the client, from its arrival to its answer. */
export interface Call {
  readonly id: RequestId;
  readonly method: string;
  readonly params: JsonObject | undefined;
  readonly envelope: JsonObject | undefined;
  readonly native: unknown;
  /** The item that it names, and the ruling that it met, for the report of use. */
  item: string;
  ruling: Ruling | undefined;
  /** The refusal that the client did not get as an error: observe mode let it pass, or the proxy answered itself. */
  unspoken: RefusalCode | undefined;
  /** Set once it is sent on. */
  upstreamId: number | undefined;
  cancelled: boolean;
  onCancel: (() => void) | undefined;
}

/** The client's open requests. */
export class Calls {
  private readonly open = new Map<unknown, Call>();
  private readonly sent = new Map<unknown, Call>();
  private lastWorkEndedAt = -Infinity;

  begin(id: RequestId, method: string, params: JsonObject | undefined, native: unknown): Call {
    if (this.open.has(keyOf(id)))
      throw new ErrorReply(ERROR.invalidRequest, 'A request with this id is still open. Use a new id.');
    if (this.open.size >= MAX_OPEN_CALLS) {
      throw new ErrorReply(
        ERROR.invalidRequest,
        `${MAX_OPEN_CALLS} requests are open. Wait for some answers.`,
      );
    }
    const call: Call = {
      id,
      method,
      params,
      envelope: envelopeOf(params),
      native,
      item: '',
      ruling: undefined,
      unspoken: undefined,
      upstreamId: undefined,
      cancelled: false,
      onCancel: undefined,
    };
    this.open.set(keyOf(id), call);
    return call;
  }

  markSent(call: Call, upstreamId: number): void {
    call.upstreamId = upstreamId;
    this.sent.set(upstreamId, call);
  }

  end(call: Call): void {
    this.open.delete(keyOf(call.id));
    if (this.sent.delete(call.upstreamId) && isWork(call)) this.lastWorkEndedAt = performance.now();
  }

  all(): Call[] {
    return [...this.open.values()];
  }

  byClientId(id: unknown): Call | undefined {
    return this.open.get(keyOf(id));
  }

  byUpstreamId(id: unknown): Call | undefined {
    return this.sent.get(id);
  }

  byProgressToken(token: unknown): Call | undefined {
    return [...this.sent.values()].find(({ params }) => objectAt(params, '_meta').progressToken === token);
  }

  wasBusySince(time: number): boolean {
    return this.lastWorkEndedAt > time || [...this.sent.values()].some(isWork);
  }
}

function isWork({ method }: Call): boolean {
  return method === 'tools/call' || method === 'resources/read' || method === 'prompts/get';
}

/** A big integer is an object here, and needs a key that compares by value. */
function keyOf(id: unknown): unknown {
  return typeof id === 'object' && id !== null ? `\0${(id as { toString(): string }).toString()}` : id;
}
