import type * as Http from 'node:http';
import { getProxyForUrl } from 'proxy-from-env';
import { ConnectionError } from '../connection.js';
import { IDLE_SOCKET_MS } from './limits.js';
import { isLoopback } from './loopback.js';

const KEEP_ALIVE = { keepAlive: true, timeout: IDLE_SOCKET_MS };
const agents = new Map<string, Http.Agent>();

/** Not an import: that would load TLS for every URL, and in newer versions of Node all of `fetch` too. */
export function moduleFor(url: URL): Pick<typeof Http, 'request' | 'Agent'> {
  return process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');
}

/** The corporate proxy that the environment names for `url`, or the empty string. */
export function proxyFor(url: URL): string {
  return isLoopback(url.hostname) ? '' : getProxyForUrl(url.href);
}

export async function agentFor(url: URL): Promise<Http.Agent> {
  const proxy = proxyFor(url);
  const key = url.protocol + proxy;
  const agent = agents.get(key) ?? (await createAgent(url, proxy));
  agents.set(key, agent);
  return agent;
}

async function createAgent(url: URL, proxy: string): Promise<Http.Agent> {
  if (proxy === '') return new (moduleFor(url).Agent)(KEEP_ALIVE);
  if (!URL.canParse(proxy) || !/^https?:/i.test(proxy)) {
    throw new ConnectionError(
      'unreachable',
      'The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http:// or https:// URL. Correct the variable.',
    );
  }
  return url.protocol === 'https:'
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, KEEP_ALIVE)
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, KEEP_ALIVE);
}
