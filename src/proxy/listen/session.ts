import type { Json, JsonObject } from '../../snapshot/json.js';
import { MAX_PENDING_REQUESTS } from './limits.js';
import { ERROR_CODES, Rejection } from './rejection.js';
import type { Reply } from './reply.js';

/** One guard with its server. */
export interface GuardedServer {
  fromClient(value: unknown): void;
  close(): Promise<void>;
}

/** `relatedTo` is the id of the request that a message belongs to, where that is known. */
export type OpenSession = (
  deliver: (message: JsonObject, relatedTo?: string | number) => void,
  ended: () => void,
) => GuardedServer;

export interface Pending {
  /** As the client sent it. */
  request: JsonObject;
  reply: Reply;
}

/** The requests in flight through one guard. They get ids of ours, because clients' ids collide. */
export abstract class Session {
  /** When the last reply closed. Undefined while one is open. */
  idleSince: number | undefined = Date.now();
  protected readonly pending = new Map<unknown, Pending>();
  protected readonly guarded: GuardedServer;
  private openReplies = 0;
  private lastId = 0;

  constructor(
    open: OpenSession,
    /** Has the session forgotten and closed. */
    protected readonly end: () => void,
  ) {
    // The guard may end before it is returned.
    this.guarded = open(
      (message, relatedTo) => this.deliver(message, relatedTo),
      () => queueMicrotask(end),
    );
  }

  checkRoom(requests: number): void {
    if (this.pending.size + requests <= MAX_PENDING_REQUESTS) return;
    throw new Rejection(429, `More than ${MAX_PENDING_REQUESTS} requests are unanswered. Wait for some.`);
  }

  close(): Promise<void> {
    const error = { code: ERROR_CODES.transport, message: 'The session ended. Connect again.' };
    for (const id of this.pending.keys()) this.deliver({ jsonrpc: '2.0', id: id as number, error });
    return this.guarded.close();
  }

  /** A request or notification from the server. */
  protected abstract route(message: JsonObject, relatedTo: string | number | undefined): void;

  /** The answer as its client gets it. */
  protected abstract answerFor(request: JsonObject, answer: JsonObject): JsonObject;

  protected register(request: JsonObject, reply: Reply): number {
    this.pending.set(++this.lastId, { request, reply });
    return this.lastId;
  }

  /** The session is not idle until `reply` closes. */
  protected hold(reply: Reply): void {
    this.openReplies++;
    this.idleSince = undefined;
    reply.onClose(() => {
      if (--this.openReplies === 0) this.idleSince = Date.now();
    });
  }

  protected take(id: Json | undefined): Pending | undefined {
    const pending = this.pending.get(id);
    this.pending.delete(id);
    return pending;
  }

  private deliver(message: JsonObject, relatedTo?: string | number): void {
    if (message.method !== undefined) this.route(message, relatedTo);
    else {
      const pending = this.take(message.id);
      pending?.reply.answer({ ...this.answerFor(pending.request, message), id: pending.request.id });
    }
  }
}
