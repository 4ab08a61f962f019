// Behind a proxy that ends TLS. A caller who goes round it, or reaches it over plain HTTP, is told to stop.
import { BlockList, isIPv6 } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { Failure } from '../failure.js';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isInNetworks(networks: BlockList, address = ''): boolean {
  return networks.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

/** For a registry that has no TLS of its own. Probes may come from anywhere, and carry no secret. */
export function requireProxy(app: FastifyInstance, proxies: BlockList): void {
  app.addHook('onRequest', ({ socket, headers, routeOptions }, _, done) => {
    const { remoteAddress } = socket;
    const isProtected = isInNetworks(proxies, remoteAddress)
      ? !/^\s*http\s*(,|$)/i.test(String(headers['x-forwarded-proto']))
      : isInNetworks(LOOPBACK, remoteAddress);
    if (isProtected || routeOptions.url === '/healthz' || routeOptions.url === '/readyz') done();
    else
      done(
        new Failure(
          403,
          'plain-http',
          "This request did not come through the registry's TLS proxy. Use its https:// URL, and replace any token that was sent.",
        ),
      );
  });
}
