// A server names the URLs of its sign-in. It must not use that to reach what it could not reach itself.
import { lookup } from 'node:dns';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { proxyFor } from '../agents.js';
import { isLoopback } from '../loopback.js';
import { signInError } from './errors.js';

/** Each includes those before it. */
const REACHES = ['public', 'private', 'loopback'] as const;
export type Reach = (typeof REACHES)[number];

const LOOPBACK = subnets('127.0.0.0/8', '::1/128');
const PRIVATE = subnets('10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7');
/** Unspecified, multicast and link-local addresses, the last being where clouds serve credentials. */
const NEVER = subnets('0.0.0.0/8', '169.254.0.0/16', '224.0.0.0/3', '::/128', 'fe80::/10', 'ff00::/8');

const TOO_NEAR =
  'it names an address in a network that it is not in itself. If your organisation runs that authorization server, use a client that is registered with it.';

/** How far the server at `url`, which answered from `address`, may send us. */
export function reachOfServer(url: URL, address: string | undefined): Reach {
  if (isLoopback(url.hostname)) return 'loopback';
  // Through a corporate proxy, the address is the proxy's.
  const known = proxyFor(url) ? addressIn(url) : address;
  return (known && reachOfAddress(known)) || 'public';
}

export function reachOfAddress(address: string): Reach | undefined {
  const family = familyOf(address);
  if (NEVER.check(address, family)) return undefined;
  if (LOOPBACK.check(address, family)) return 'loopback';
  return PRIVATE.check(address, family) ? 'private' : 'public';
}

export function checkedUrl(text: string | URL, reach: Reach): URL {
  const url = URL.canParse(text.toString()) ? new URL(text) : undefined;
  const isSecure = url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url.hostname));
  if (!url || !isSecure || url.username || url.password) {
    throw signInError("a URL of its sign-in is not a plain https:// URL. Tell the server's operator.");
  }
  const address = isLoopback(url.hostname) ? '127.0.0.1' : addressIn(url);
  if (address !== undefined && !isWithin(reach, address)) throw signInError(TOO_NEAR);
  return url;
}

/** Checks the very addresses that a socket will use, so a name cannot change its answer after the check. */
export function lookupWithin(reach: Reach): LookupFunction {
  return (hostname, options, done) =>
    lookup(hostname, options, (error, found, family) => {
      if (error) {
        done(error, found, family);
        return;
      }
      const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address);
      done(
        addresses.every((address) => isWithin(reach, address)) ? null : signInError(TOO_NEAR),
        found,
        family,
      );
    });
}

function isWithin(reach: Reach, address: string): boolean {
  const needed = reachOfAddress(address);
  return needed !== undefined && REACHES.indexOf(needed) <= REACHES.indexOf(reach);
}

function addressIn(url: URL): string | undefined {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  return isIP(host) ? host : undefined;
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return address.includes(':') ? 'ipv6' : 'ipv4';
}

function subnets(...ranges: string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [network = '', prefix] = range.split('/');
    list.addSubnet(network, Number(prefix), familyOf(network));
  }
  return list;
}
