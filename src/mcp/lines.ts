import { ConnectionError } from './connection.js';
import { MAX_MESSAGE_BYTES } from './limits.js';

/** Cuts a byte stream into lines in linear time. A line is valid only until the callback returns. */
export class LineSplitter {
  private partial = Buffer.alloc(0);
  private length = 0;

  constructor(
    private readonly onLine: (line: Buffer) => void,
    private readonly limit = MAX_MESSAGE_BYTES,
  ) {}

  /** Throws a `ConnectionError` when a line grows past the limit. `chunk` may be reused once this returns. */
  push(chunk: Buffer): void {
    let start = 0;
    for (
      let end = chunk.indexOf(0x0a);
      end !== -1;
      end = start < chunk.length ? chunk.indexOf(0x0a, start) : -1
    ) {
      let line = chunk.subarray(start, end);
      start = end + 1;
      if (this.length > 0 || line.length > this.limit) line = this.finish(line);
      this.onLine(line);
    }
    if (start < chunk.length) this.keep(chunk.subarray(start));
  }

  private finish(tail: Buffer): Buffer {
    this.keep(tail);
    const line = this.partial.subarray(0, this.length);
    this.length = 0;
    // Lists come again and again and reuse the buffer. One huge result must not keep its memory.
    if (this.partial.length > this.limit / 16) this.partial = Buffer.alloc(0);
    return line;
  }

  private keep(bytes: Buffer): void {
    const needed = this.length + bytes.length;
    if (needed > this.limit)
      throw new ConnectionError('invalid', `A message is longer than ${this.limit / 2 ** 20} MiB.`);
    if (needed > this.partial.length) {
      const larger = Buffer.allocUnsafe(Math.min(this.limit, needed * 4));
      this.partial.copy(larger, 0, 0, this.length);
      this.partial = larger;
    }
    this.length += bytes.copy(this.partial, this.length);
  }
}
