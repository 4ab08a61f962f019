import type { IncomingMessage } from 'node:http';
import { ConnectionError } from '../connection.js';

/** The whole body of a request or response. Past `maxBytes` it keeps nothing, and the code is `invalid`. */
export function readBody(message: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const refuse = (): void => {
      chunks.length = 0;
      // The sender of a request is still owed an answer.
      if (message.method) message.off('data', collect).pause();
      else message.destroy();
      reject(new ConnectionError('invalid', `An HTTP body is larger than ${maxBytes} bytes.`));
    };
    const collect = (chunk: Buffer): void => {
      length += chunk.length;
      if (length > maxBytes) refuse();
      else chunks.push(chunk);
    };
    if (Number(message.headers['content-length']) > maxBytes) refuse();
    else if (message.destroyed) reject(cutOff());
    else {
      message.on('data', collect);
      message.on('end', () => resolve(Buffer.concat(chunks.splice(0))));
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
