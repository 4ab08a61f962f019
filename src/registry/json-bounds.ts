// Parsed JSON can take fifty times the memory of its text, so its shape is measured before it is parsed.
import { Failure } from './failure.js';

export interface JsonBounds {
  depth: number;
  /** Keys and values. An empty object or list counts twice. */
  parts: number;
}

const ANY_BODY = { name: 'body', advice: 'See /v1/openapi.json.' };

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,:[]{}');

/** Whether the text is JSON at all is the parser's to say. */
export function pastJsonBounds(
  bytes: Buffer,
  bounds: JsonBounds,
  { name, advice } = ANY_BODY,
): Failure | undefined {
  const past = (fault: string): Failure => new Failure(413, 'too-large', `The ${name} ${fault}. ${advice}`);
  let [depth, parts, isInString] = [0, 1, false];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) isInString = !isInString;
    else if (isInString) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth -= 1;
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT || byte === COMMA || byte === COLON) {
      if (byte !== COMMA && byte !== COLON && ++depth > bounds.depth)
        return past(`nests deeper than ${bounds.depth} levels`);
      if (++parts > bounds.parts)
        return past(`has more than ${bounds.parts.toLocaleString('en')} keys and values`);
    }
  }
  return undefined;
}
