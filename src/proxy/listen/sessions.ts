import { MAX_SESSIONS, SESSION_IDLE_MS } from './limits.js';
import { Rejection } from './rejection.js';
import type { Session } from './session.js';

/** The open sessions: how many there may be, and for how long. */
export class Sessions {
  private readonly open = new Map<string, Session>();
  private readonly closing = new Set<Promise<void>>();
  private readonly sweep = setInterval(() => this.endIdle(), SESSION_IDLE_MS / 30).unref();

  get(key: string): Session | undefined {
    return this.open.get(key);
  }

  add<S extends Session>(key: string, create: (end: () => void) => S): S {
    if (this.open.size >= MAX_SESSIONS) this.makeRoom();
    const session: S = create(() => {
      if (this.open.get(key) === session) this.end(key);
    });
    this.open.set(key, session);
    return session;
  }

  end(key: string): void {
    const session = this.open.get(key);
    if (!session) return;
    this.open.delete(key);
    const forget = (): void => void this.closing.delete(closed);
    const closed: Promise<void> = session.close().then(forget, forget);
    this.closing.add(closed);
  }

  async close(): Promise<void> {
    clearInterval(this.sweep);
    for (const key of this.open.keys()) this.end(key);
    await Promise.all(this.closing);
  }

  private endIdle(): void {
    for (const [key, since] of this.idle()) if (Date.now() - since >= SESSION_IDLE_MS) this.end(key);
  }

  /** Most clients leave without ending their session. */
  private makeRoom(): void {
    const [oldest] = this.idle().sort(([, a], [, b]) => a - b);
    if (!oldest)
      throw new Rejection(503, `All ${MAX_SESSIONS} sessions are in use. Close one, or start another proxy.`);
    this.end(oldest[0]);
  }

  private idle(): [key: string, since: number][] {
    return [...this.open].flatMap(([key, { idleSince }]) =>
      idleSince === undefined ? [] : [[key, idleSince]],
    );
  }
}
