// Every HTTP request that toolvouch makes. Its errors quote no body, path, query or header value.
import type { IncomingMessage } from 'node:http';
import type { LookupFunction } from 'node:net';
import { ConnectionError } from '../connection.js';
import { agentFor, moduleFor, proxyFor } from './agents.js';
import { MAX_REDIRECTS } from './limits.js';

export interface HttpRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** Ends the request, and the reading of its response. There is no other deadline. */
  signal?: AbortSignal;
  /** Sending it twice does no harm, so it is sent again when a kept socket turns out to be closed. True for a GET. */
  repeatable?: boolean;
  /** The request does not keep the process alive. */
  background?: boolean;
  /** False to get a redirect as the response. */
  followRedirects?: boolean;
  /** Resolves the host's name, on a socket of its own, unless a corporate proxy resolves it. */
  lookup?: LookupFunction;
}

export type HttpResponse = IncomingMessage & { statusCode: number };

/** Resolves at the headers, whatever the status. Follows redirects within the origin only. */
export async function request(url: URL, options: HttpRequest = {}): Promise<HttpResponse> {
  const redirects = (options.method ?? 'GET') === 'GET' ? [301, 302, 303, 307, 308] : [307, 308];
  for (let next = url, count = 0; count <= MAX_REDIRECTS; count++) {
    const response = await requestOnce(next, options);
    const { location } = response.headers;
    if (options.followRedirects === false) return response;
    if (location === undefined || !redirects.includes(response.statusCode)) return response;
    response.destroy();
    const target = sameOriginUrl(location, next);
    if (!target) {
      throw new ConnectionError(
        'unreachable',
        `${url.host} redirects to another origin, which is not followed. Give the final URL.`,
      );
    }
    next = target;
  }
  throw new ConnectionError('unreachable', `${url.host} redirects more than ${MAX_REDIRECTS} times.`);
}

export function sameOriginUrl(reference: string, base: URL): URL | undefined {
  const url = URL.canParse(reference, base.href) ? new URL(reference, base) : undefined;
  return url?.protocol === base.protocol && url.host === base.host ? url : undefined;
}

async function requestOnce(url: URL, options: HttpRequest): Promise<HttpResponse> {
  const { method = 'GET', body, signal, lookup, repeatable = method === 'GET' } = options;
  const headers = { 'user-agent': 'toolvouch', ...options.headers };
  const agent = await agentFor(url);
  try {
    return await new Promise((resolve, reject) => {
      const route = lookup && !proxyFor(url) ? { agent: false, lookup } : { agent };
      if (signal?.aborted) throw aborted();
      const outgoing = moduleFor(url).request(url, { method, headers, ...route });
      let answered = false;
      // Node's own `signal` option watches the request as a whole stream, which costs more on every call.
      const abort = (): unknown => outgoing.destroy(aborted());
      signal?.addEventListener('abort', abort);
      outgoing.on('close', () => {
        signal?.removeEventListener('abort', abort);
        // After a switch of protocols Node reports neither a response nor an error.
        if (!answered) reject(new Error('The connection closed without an answer.'));
      });
      if (options.background) outgoing.on('socket', (socket) => socket.unref());
      outgoing.on('response', (response: HttpResponse) => {
        answered = true;
        resolve(response);
      });
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        const wasClosed = outgoing.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
        if (wasClosed && repeatable && !answered) resolve(requestOnce(url, options));
        else reject(error);
      });
      outgoing.end(body);
    });
  } catch (error) {
    throw error instanceof ConnectionError ? error : unreachable(url, error as NodeJS.ErrnoException);
  }
}

function aborted(): Error {
  return Object.assign(new Error('The request was given up.'), { code: 'ABORT_ERR' });
}

function unreachable(url: URL, { code = 'no answer' }: NodeJS.ErrnoException): ConnectionError {
  return new ConnectionError('unreachable', `Could not reach ${url.host} ${explain(code)}`);
}

function explain(code: string): string {
  if (code === 'ABORT_ERR') return 'in time.';
  if (/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code)) {
    return `(${code}). If a private CA signed its certificate, name that CA's file in NODE_EXTRA_CA_CERTS.`;
  }
  if (code === 'ERR_INVALID_CHAR' || code === 'ERR_INVALID_HTTP_TOKEN') {
    return 'because a header holds a character that HTTP forbids, such as a line break. Correct the header.';
  }
  return `(${code}). Check the URL, the network and any proxy settings.`;
}
