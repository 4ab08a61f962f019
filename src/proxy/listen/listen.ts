import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UsageError } from '../../trust/errors.js';
import type { ListenAddress } from './address.js';
import { admission } from './admission.js';
import { McpEndpoint, PATH } from './endpoint.js';
import { IDLE_SOCKET_MS, MAX_CONNECTIONS } from './limits.js';
import type { OpenSession } from './session.js';

export interface ListenOptions extends ListenAddress {
  /** What clients must send as their bearer token. Required beyond loopback. */
  token?: string;
}

export interface Listener {
  url: string;
  /** Ends every session, and waits for their servers to end. */
  close(): Promise<void>;
}

/** Serves Streamable HTTP to clients of both eras. */
export async function listen(
  { host, port, token }: ListenOptions,
  openSession: OpenSession,
): Promise<Listener> {
  const endpoint = new McpEndpoint(admission(host, token), openSession);
  const server = createServer(
    { keepAliveTimeout: IDLE_SOCKET_MS },
    (request, response) => void endpoint.handle(request, response),
  );
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host.replace(/^\[|\]$/g, '')), 'listening').catch((error: unknown) => {
    const { code = 'unknown' } = error as NodeJS.ErrnoException;
    throw new UsageError(`Could not listen on ${host}:${port} (${code}). Give --listen another address.`);
  });
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}${PATH}`,
    async close() {
      const ended = endpoint.close();
      server.close().closeAllConnections();
      await ended;
    },
  };
}
