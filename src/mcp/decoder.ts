import { isObject, type JsonObject } from '../snapshot/json.js';
import { parseJson } from './json-text.js';
import { MAX_REMEMBERED_ANSWERS, MAX_REMEMBERED_BYTES } from './limits.js';

/** Metadata answers, which a guard asks for again and again. */
const REPEATING = ['tools', 'prompts', 'messages'];
/** Serialisers put the id first or last. */
const ID_AT_START = /^\{(?:"jsonrpc": ?"2\.0", ?)?"id": ?(?=(\d+),)/;
const ID_AT_END = /"id": ?(\d+)((?:, ?"jsonrpc": ?"2\.0")?\}\s*)$/;
const EDGE_BYTES = 64;

const repeatable = new WeakSet<object>();

/** Whether a decoder made this result. Nobody changes such an object, so meeting it again means a repeat. */
export function isRepeatable(result: object): boolean {
  return repeatable.has(result);
}

interface Remembered {
  beforeId: Buffer;
  afterId: Buffer;
  result: JsonObject;
}

/**
 * Turns a server's messages into values. An answer that repeats an earlier one byte for byte, but for its id,
 * is not parsed: it gets the very same `result` object. Bytes are never passed on, so a server gains nothing
 * by confusing this; at worst it is taken to have repeated itself.
 */
export class MessageDecoder {
  private remembered: Remembered[] = [];

  /** Throws as `parseJson` does. `bytes` may be reused once this returns. */
  decode(bytes: Buffer): unknown {
    for (const earlier of this.remembered) {
      const id = idIfRepeat(bytes, earlier);
      if (id !== undefined) return { jsonrpc: '2.0', id, result: earlier.result };
    }
    const message = parseJson(bytes.toString().trimStart());
    if (
      isObject(message) &&
      isObject(message.result) &&
      message.method === undefined &&
      message.error === undefined
    ) {
      const { result } = message;
      if (REPEATING.some((key) => key in result)) this.remember(bytes, message.id, result);
    }
    return message;
  }

  private remember(bytes: Buffer, id: unknown, result: JsonObject): void {
    const [start, digits] = findId(bytes) ?? [];
    if (start === undefined || typeof id !== 'number' || digits !== String(id)) return;
    repeatable.add(result);
    const copy = Buffer.from(bytes);
    const latest = {
      beforeId: copy.subarray(0, start),
      afterId: copy.subarray(start + digits.length),
      result,
    };
    let total = 0;
    this.remembered = [latest, ...this.remembered]
      .slice(0, MAX_REMEMBERED_ANSWERS)
      .filter(({ beforeId, afterId }) => (total += beforeId.length + afterId.length) <= MAX_REMEMBERED_BYTES);
  }
}

function findId(bytes: Buffer): [start: number, digits: string] | undefined {
  const first = ID_AT_START.exec(bytes.toString('latin1', 0, EDGE_BYTES));
  if (first?.[1]) return [first[0].length, first[1]];
  const last = ID_AT_END.exec(bytes.toString('latin1', Math.max(0, bytes.length - EDGE_BYTES)));
  return last?.[1] && last[2] ? [bytes.length - last[2].length - last[1].length, last[1]] : undefined;
}

function idIfRepeat(bytes: Buffer, { beforeId, afterId }: Remembered): number | undefined {
  const idEnd = bytes.length - afterId.length;
  const digits = idEnd - beforeId.length;
  if (digits < 1 || digits > 15 || (digits > 1 && bytes[beforeId.length] === 0x30)) return undefined;
  let id = 0;
  for (let at = beforeId.length; at < idEnd; at++) {
    const digit = (bytes[at] ?? 0) - 0x30;
    if (digit < 0 || digit > 9) return undefined;
    id = id * 10 + digit;
  }
  return beforeId.compare(bytes, 0, beforeId.length) === 0 && afterId.compare(bytes, idEnd) === 0
    ? id
    : undefined;
}
