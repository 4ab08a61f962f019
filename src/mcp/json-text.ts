// JSON text on the wire. Numbers keep their spelling, because `JSON.parse` alone rounds big integers.
import { randomUUID } from 'node:crypto';
import { ConnectionError } from './connection.js';
import { MAX_MESSAGE_DEPTH } from './limits.js';

// Stands in for a number while the text goes through `JSON`. It never leaves this process, so no peer can forge it.
const MARK = randomUUID();
const MARKED_NUMBER = new RegExp(`"${MARK}([^"]+)"`, 'g');
/** Not before a colon, where its stand-in would be a valid key. */
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?!\s*:)/y;
const NUMBER_CHARACTERS = /[-+.\deE]+/y;

let writingWireText = false;

/** A number that JavaScript would spell differently. To all but `stringifyJson` it serialises as the nearest double. */
export class ExactNumber {
  constructor(readonly text: string) {}

  toJSON(): string | number {
    return writingWireText ? MARK + this.text : Number(this.text);
  }

  toString(): string {
    return this.text;
  }
}

/** Throws a `SyntaxError` for what is not JSON, and a `ConnectionError` for nesting past the limit. */
export function parseJson(text: string): unknown {
  const marked = markInexactNumbers(text);
  return marked === undefined ? JSON.parse(text) : unmark(JSON.parse(marked));
}

/** One line of JSON. */
export function stringifyJson(value: unknown): string {
  writingWireText = true;
  try {
    const text = JSON.stringify(value);
    return text.includes(MARK) ? text.replace(MARKED_NUMBER, '$1') : text;
  } finally {
    writingWireText = false;
  }
}

/** Also enforces the depth limit, before the parser builds anything. Undefined when every number is exact. */
function markInexactNumbers(text: string): string | undefined {
  let marked = '';
  let copied = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string;
    if (character === '"') at = endOfString(text, at);
    else if (character === '}' || character === ']') depth--;
    else if (character === '{' || character === '[') {
      if (++depth > MAX_MESSAGE_DEPTH) {
        throw new ConnectionError('invalid', `A message nests more than ${MAX_MESSAGE_DEPTH} deep.`);
      }
    } else if (character === '-' || (character >= '0' && character <= '9')) {
      const spelling = matchAt(NUMBER_CHARACTERS, text, at);
      if (String(Number(spelling)) !== spelling && matchAt(NUMBER, text, at) === spelling) {
        marked += `${text.slice(copied, at)}"${MARK}${spelling}"`;
        copied = at + spelling.length;
      }
      at += spelling.length - 1;
    }
  }
  return copied === 0 ? undefined : marked + text.slice(copied);
}

function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? '';
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return text.length;
}

function unmark(value: unknown): unknown {
  if (typeof value === 'string')
    return value.startsWith(MARK) ? new ExactNumber(value.slice(MARK.length)) : value;
  if (typeof value !== 'object' || value === null) return value;
  const container = value as Record<string, unknown>;
  for (const key of Object.keys(container)) {
    container[key] = unmark(container[key]);
  }
  return container;
}
