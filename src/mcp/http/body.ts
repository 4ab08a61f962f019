import type { IncomingMessage } from 'node:http';
import { ConnectionError } from '../connection.js';

/** The whole body of a request or response. Past `maxBytes` it keeps nothing, and the code is `invalid`. */
export function readBody(message: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    // One buffer that doubles: a list of chunks would cost far more than their bytes when each is tiny.
    let body: Buffer = Buffer.alloc(0);
    let length = 0;
    const refuse = (): void => {
      // The sender of a request is still owed an answer.
      if (message.method) message.off('data', collect).pause();
      else message.destroy();
      reject(new ConnectionError('invalid', `An HTTP body is larger than ${maxBytes} bytes.`));
    };
    const collect = (chunk: Buffer): void => {
      const needed = length + chunk.length;
      if (needed > maxBytes) refuse();
      else if (length === 0) body = chunk;
      else if (needed > body.length)
        body = Buffer.concat([body.subarray(0, length), chunk], Math.min(needed * 2, maxBytes));
      else chunk.copy(body, length);
      length = needed;
    };
    if (Number(message.headers['content-length']) > maxBytes) refuse();
    else if (message.destroyed) reject(cutOff());
    else {
      message.on('data', collect);
      message.on('end', () => resolve(body.subarray(0, length)));
      message.on('close', () => {
        if (!message.readableEnded) reject(cutOff());
      });
    }
  });
}

export function mediaTypeOf(message: IncomingMessage): string {
  return (message.headers['content-type'] ?? '').replace(/;.*/s, '').trim().toLowerCase();
}

function cutOff(): ConnectionError {
  return new ConnectionError('unreachable', 'The connection ended before the whole answer came.');
}
