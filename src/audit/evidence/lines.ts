import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { ConnectionError } from '../../mcp/connection.js';
import { LineSplitter } from '../../mcp/lines.js';
import type { Digest } from '../../snapshot/snapshot.js';
import { refusalAt, unsound } from '../record.js';
import { damaged, type Member } from './archive.js';

/** A file, unpacked only as far as its lines are taken. Each is checked, so a zip bomb ends at its first. */
export class Lines {
  readonly #hash = createHash('sha256');
  readonly #splitter: LineSplitter;
  #waiting: string[] = [];
  #next = 0;
  #stream: Readable | undefined;
  #chunks: AsyncIterator<Buffer> | undefined;
  #endsLine = true;

  constructor(
    readonly name: string,
    private readonly member: Member,
    private readonly maxLineBytes: number,
  ) {
    this.#splitter = new LineSplitter((line) => this.#waiting.push(line.toString()), maxLineBytes);
  }

  /** Undefined at the end. */
  async peek(): Promise<string | undefined> {
    while (this.#next === this.#waiting.length && (await this.#read()));
    return this.#waiting[this.#next];
  }

  async take(): Promise<string | undefined> {
    const line = this.#waiting[this.#next] ?? (await this.peek());
    if (line !== undefined) this.#next += 1;
    return line;
  }

  /** The file's hash, once every line is taken. */
  async finish(): Promise<Digest> {
    if ((await this.peek()) !== undefined || !this.#endsLine) {
      throw unsound(`${this.name} holds more than the log accounts for.`);
    }
    return `sha256:${this.#hash.digest('hex')}`;
  }

  close(): void {
    this.#stream?.destroy();
  }

  async #read(): Promise<boolean> {
    try {
      this.#chunks ??= (this.#stream = await this.member.open())[Symbol.asyncIterator]();
      const next = await this.#chunks.next();
      if (next.done) return false;
      [this.#waiting, this.#next] = [[], 0];
      this.#hash.update(next.value);
      this.#endsLine = next.value.at(-1) === 0x0a;
      this.#splitter.push(next.value);
      return true;
    } catch (error) {
      if (!(error instanceof ConnectionError))
        throw refusalAt(`${this.name} cannot be read.`, damaged(error));
      throw unsound(`A line of ${this.name} is longer than ${Math.floor(this.maxLineBytes / 2 ** 20)} MiB.`);
    }
  }
}
