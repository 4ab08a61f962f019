import { MAX_RETRY_MS, MAX_STREAM_START_MS, MIN_RETRY_MS } from './limits.js';
import { between } from './wait.js';

export interface Subscriber {
  /** Follows one stream until it breaks, calling `onLive` at each event. */
  stream(onLive: () => void): Promise<void>;
  /** Never rejects. */
  poll(): Promise<void>;
}

/** Keeps a stream open, and polls while there is none. It never keeps a process alive. */
export class Subscription {
  #state: 'down' | 'opening' | 'live' = 'down';
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly subscriber: Subscriber,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => clearTimeout(this.#timer));
    this.#connect();
  }

  get live(): boolean {
    return this.#state === 'live';
  }

  /** Polls soon even if the stream is live: something that it brought could not be completed. */
  retry(): void {
    if (this.#timer || this.signal.aborted) return;
    const delay = between(MIN_RETRY_MS, MAX_RETRY_MS);
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      if (this.#state === 'down') this.#connect();
      if (!this.live) this.retry();
      void this.subscriber.poll();
    }, delay).unref();
  }

  #connect(): void {
    this.#state = 'opening';
    // A network that buffers streams fails none of them, so polling starts unless an event comes first.
    const silence = setTimeout(() => this.retry(), MAX_STREAM_START_MS).unref();
    const onLive = (): void => {
      clearTimeout(silence);
      this.#state = 'live';
    };
    const onEnd = (): void => {
      clearTimeout(silence);
      this.#state = 'down';
      this.retry();
    };
    this.subscriber.stream(onLive).then(onEnd, onEnd);
  }
}
