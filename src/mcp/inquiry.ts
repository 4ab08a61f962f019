import type { JsonObject } from '../snapshot/json.js';
import { ConnectionError } from './connection.js';
import type { Exchange } from './exchange.js';
import { BUSY_DEADLINE_MS } from './limits.js';

export class DeadlineError extends ConnectionError {
  constructor(ms: number) {
    super('unreachable', `The server did not answer within ${ms / 1000} seconds.`);
  }
}

export type Ask = (method: string, params?: JsonObject) => Promise<JsonObject>;

/** Runs `work`, whose requests share one deadline. */
export type Inquire = <T>(deadlineMs: number, work: (ask: Ask) => Promise<T>) => Promise<T>;

/**
 * Toolvouch's own questions to a server, in the era that `envelope` implies.
 * `wasBusySince` tells whether the server had a call to work on after a time from `performance.now()`.
 */
export function inquirer(
  exchange: Exchange,
  envelope?: JsonObject,
  wasBusySince?: (time: number) => boolean,
): Inquire {
  return async (deadlineMs, work) => {
    const started = performance.now();
    const asked: [id: number, method: string][] = [];
    let ended: Error | undefined;
    let finished = false;

    const expire = (): void => {
      const now = performance.now();
      const signingIn = exchange.connection.signingIn?.();
      const restart = (): void => {
        if (!finished) timer.refresh();
      };
      if (signingIn) signingIn.then(restart, restart);
      else if (wasBusySince?.(now - deadlineMs) && now - started < BUSY_DEADLINE_MS) restart();
      else giveUp((ended = new DeadlineError(deadlineMs)));
    };
    const giveUp = (reason: Error): void => {
      for (const [id, method] of asked) {
        // Over HTTP this also frees the request's socket. A handshake may not be cancelled.
        if (exchange.isWaiting(id) && method !== 'initialize')
          exchange.tell({ method: 'notifications/cancelled', params: { requestId: id } });
        exchange.abandon(id, reason);
      }
    };
    const timer = setTimeout(expire, deadlineMs);

    try {
      return await work((method, params) => {
        if (ended) return Promise.reject(ended);
        const id = exchange.newId();
        asked.push([id, method]);
        return exchange.request(id, method, envelope ? { ...params, _meta: envelope } : params);
      });
    } catch (error) {
      giveUp((ended ??= new ConnectionError('unreachable', 'The check was given up.')));
      throw error;
    } finally {
      finished = true;
      clearTimeout(timer);
    }
  };
}
