// JSON text on the wire. Numbers keep their spelling, because `JSON.parse` alone rounds big integers.
import { randomUUID } from 'node:crypto';
import { ConnectionError } from './connection.js';
import { MAX_INEXACT_NUMBERS, MAX_MESSAGE_DEPTH } from './limits.js';

// Stands in for a piece of text while the rest goes through `JSON`. It never leaves this process, so no peer can forge it.
const MARK = randomUUID().slice(-17);
const MARKED = new RegExp(`"${MARK}(\\d+)"`, 'g');
/** Not before a colon, where its stand-in would be a valid key. */
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?!\s*:)/y;
const NUMBER_CHARACTERS = /[-+.\deE]+/y;
/** A tool's data may be millions of numbers, and no check reads it, so it is kept as one piece. Metadata lies deeper. */
const DATA_KEY = /"structuredContent"\s*:\s*(?=[[{])/y;
const DATA_DEPTH = 3;

let written: string[] | undefined;

/** JSON that JavaScript would spell differently. To all but `stringifyJson` it serialises as what `JSON.parse` makes of it. */
class Verbatim {
  constructor(readonly text: string) {}

  toJSON(): unknown {
    return written ? `${MARK}${written.push(this.text) - 1}` : JSON.parse(this.text);
  }
}

export class ExactNumber extends Verbatim {
  override toString(): string {
    return this.text;
  }
}

/** Throws a `SyntaxError` for what is not JSON, and a `ConnectionError` past a limit. */
export function parseJson(text: string): unknown {
  const spans = /^\s*[[{]/.test(text) ? inexactSpans(text) : [];
  if (spans.length === 0) return JSON.parse(text);
  const pieces = spans.map(([start, end]) => verbatim(text.slice(start, end)));
  const marked = spans.map(
    ([start], index) => `${text.slice(spans[index - 1]?.[1] ?? 0, start)}"${MARK}${index}"`,
  );
  return unmark(JSON.parse(marked.join('') + text.slice(spans.at(-1)?.[1])), pieces);
}

/** One line of JSON. */
export function stringifyJson(value: unknown): string {
  const pieces: string[] = (written = []);
  try {
    const text = JSON.stringify(value);
    return pieces.length === 0
      ? text
      : text.replace(MARKED, (_mark, index: string) => pieces[Number(index)] ?? '');
  } finally {
    written = undefined;
  }
}

type Span = [start: number, end: number];

/** Also enforces the depth limit, before the parser builds anything. */
function inexactSpans(text: string): Span[] {
  const spans: Span[] = [];
  let data: { start: number; depth: number; isInexact: boolean } | undefined;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string;
    if (character === '"') {
      const key = !data && depth <= DATA_DEPTH && text[at + 1] === 's' ? matchAt(DATA_KEY, text, at) : '';
      if (key) data = { start: at + key.length, depth, isInexact: false };
      at = endOfString(text, at);
    } else if (character === '{' || character === '[') {
      if (++depth > MAX_MESSAGE_DEPTH) throw pastLimit(`nests more than ${MAX_MESSAGE_DEPTH} deep`);
    } else if (character === '}' || character === ']') {
      if (--depth !== data?.depth) continue;
      if (data.isInexact) spans.push([data.start, at + 1]);
      data = undefined;
    } else if (!data?.isInexact && (character === '-' || (character >= '0' && character <= '9'))) {
      const spelling = matchAt(NUMBER_CHARACTERS, text, at);
      if (String(Number(spelling)) !== spelling && matchAt(NUMBER, text, at) === spelling) {
        if (data) data.isInexact = true;
        else spans.push([at, at + spelling.length]);
      }
      at += spelling.length - 1;
    }
    if (spans.length > MAX_INEXACT_NUMBERS)
      throw pastLimit(`has more than ${MAX_INEXACT_NUMBERS} numbers to keep verbatim`);
  }
  return spans;
}

function verbatim(text: string): Verbatim {
  if (!text.startsWith('{') && !text.startsWith('[')) return new ExactNumber(text);
  JSON.parse(text);
  // In valid JSON a line end is only white space, but a client would cut the message there.
  return new Verbatim(text.replace(/[\r\n]/g, ' '));
}

function pastLimit(fault: string): ConnectionError {
  return new ConnectionError('invalid', `A message ${fault}.`);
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

function unmark(value: unknown, pieces: Verbatim[]): unknown {
  if (typeof value === 'string')
    return value.startsWith(MARK) ? pieces[Number(value.slice(MARK.length))] : value;
  if (Array.isArray(value)) return value.map((member) => unmark(member, pieces));
  if (typeof value !== 'object' || value === null) return value;
  const container = value as Record<string, unknown>;
  for (const key of Object.keys(container)) container[key] = unmark(container[key], pieces);
  return container;
}
