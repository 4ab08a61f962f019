import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SIGN_IN_MS } from '../limits.js';
import { failing, signInError } from './errors.js';

export interface Callback {
  redirectUri: string;
  state: string;
  /** The query of the first request that carries `state`. Others neither end the wait nor get an answer. */
  answer(): Promise<URLSearchParams>;
  close(): void;
}

const PAGE = { 'content-type': 'text/plain', 'cache-control': 'no-store', connection: 'close' };

export async function listenForCallback(port: number, signal: AbortSignal): Promise<Callback> {
  const state = randomUUID();
  const server = createServer((request, response) => {
    const query = new URLSearchParams(/^\/callback\?(.*)/.exec(request.url ?? '')?.[1]);
    if (query.get('state') !== state)
      response.writeHead(400, PAGE).end('This is not the sign-in that toolvouch started.\n');
    else {
      response.on('close', () => server.emit('answer', query));
      response.writeHead(200, PAGE).end('toolvouch has the answer. You can close this page.\n');
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch(
    failing(`port ${port} is in use. Free it, or name another with --oauth-port.`),
  );
  return {
    redirectUri: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    state,
    async answer() {
      const late = signInError('nobody signed in within five minutes. Run `toolvouch login` to try again.');
      const deadline = setTimeout(() => server.emit('error', late), SIGN_IN_MS);
      const [query] = (await once(server, 'answer', { signal }).finally(() => clearTimeout(deadline))) as [
        URLSearchParams,
      ];
      return query;
    },
    close: () => server.close().closeAllConnections(),
  };
}
