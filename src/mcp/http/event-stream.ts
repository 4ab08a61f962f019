import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { ConnectionError } from '../connection.js';
import { MAX_MESSAGE_BYTES } from '../limits.js';

// The parser keeps an object for each line and each fragment of an event, however short.
// So lines count towards the limit, and short fragments are joined before it sees them.
const LINE_BYTES = 32;
const FRAGMENT_BYTES = 4096;

/** What a server has said about how to resume a stream. */
export interface StreamPosition {
  lastEventId?: string;
  retryMs?: number;
}

/**
 * Reads server-sent events until the stream ends or breaks, and says where it got to.
 * Rejects, and ends the stream, when an event is too large or `onEvent` throws.
 */
export function readEvents(
  stream: IncomingMessage,
  onEvent: (type: string, data: Buffer) => void,
  maxBytes = MAX_MESSAGE_BYTES,
): Promise<StreamPosition> {
  const position: StreamPosition = {};
  let cost = 0;
  let held = '';
  const parser = createParser({
    onEvent({ id, event = 'message', data }) {
      cost = 0;
      if (id) position.lastEventId = id;
      if (data !== '') onEvent(event, Buffer.from(data, 'latin1'));
    },
    onRetry: (ms) => (position.retryMs = ms),
  });
  const feed = (chunk: Buffer): void => {
    const lines = Math.max(count(chunk, '\n'), count(chunk, '\r'));
    cost += chunk.length + lines * LINE_BYTES;
    if (cost > maxBytes) throw new ConnectionError('invalid', `An event is larger than ${maxBytes} bytes.`);
    // One character for each byte: the framing is ASCII, and the data stays undecoded.
    held += chunk.toString('latin1');
    if (lines === 0 && held.length < FRAGMENT_BYTES) return;
    parser.feed(held);
    // After a blank line the parser holds nothing, so keep-alive comments never add up.
    if (held.endsWith('\n\n') || held.endsWith('\n\r\n')) cost = 0;
    held = '';
  };
  return new Promise((resolve, reject) => {
    if (stream.destroyed) resolve(position);
    stream.on('end', () => resolve(position)).on('close', () => resolve(position));
    stream.on('data', (chunk: Buffer) => {
      try {
        if (!stream.destroyed) feed(chunk);
      } catch (error) {
        reject(error instanceof Error ? error : new Error(String(error)));
        stream.destroy();
      }
    });
  });
}

function count(bytes: Buffer, character: string): number {
  let found = 0;
  for (let at = bytes.indexOf(character); at !== -1; at = bytes.indexOf(character, at + 1)) found++;
  return found;
}
