import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { ConnectionError } from '../connection.js';
import { MAX_MESSAGE_BYTES } from '../limits.js';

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
  const parser = createParser({
    maxBufferSize: maxBytes,
    onEvent({ id, event = 'message', data }) {
      if (id) position.lastEventId = id;
      if (data !== '') onEvent(event, Buffer.from(data, 'latin1'));
    },
    onRetry: (ms) => (position.retryMs = ms),
    onError({ type }) {
      if (type !== 'max-buffer-size-exceeded') return;
      throw new ConnectionError('invalid', `An event is larger than ${maxBytes} bytes.`);
    },
  });
  return new Promise((resolve, reject) => {
    if (stream.destroyed) resolve(position);
    stream.on('end', () => resolve(position)).on('close', () => resolve(position));
    stream.on('data', (chunk: Buffer) => {
      try {
        // One character for each byte: the framing is ASCII, and the data stays undecoded.
        if (!stream.destroyed) parser.feed(chunk.toString('latin1'));
      } catch (error) {
        reject(error instanceof Error ? error : new Error(String(error)));
        stream.destroy();
      }
    });
  });
}
