import { Allowance } from './allowance.js';
import { Failure } from './failure.js';

const WINDOW_SECONDS = 60;

/** How many bytes one token may send to one replica in any minute. */
export class ByteRate {
  readonly #spent: Allowance;
  readonly #refusal: string;

  /** `permits` completes "One token may … a minute", given the limit in words. */
  constructor(bytesPerMinute: number, permits: (limit: string) => string) {
    this.#spent = new Allowance(Infinity, bytesPerMinute);
    this.#refusal = `One token may ${permits(`${bytesPerMinute / 2 ** 20} MiB`)} a minute. Wait, and try again.`;
  }

  spend(tokenId: string, bytes: number): void {
    const release = this.#spent.take(tokenId, bytes);
    if (!release) throw new Failure(429, 'rate-limited', this.#refusal, WINDOW_SECONDS);
    setTimeout(release, WINDOW_SECONDS * 1000).unref();
  }
}
