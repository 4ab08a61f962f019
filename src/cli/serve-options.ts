// How `serve` is told where to listen, and what protects tokens on their way to it.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { BlockList, isIP, isIPv6 } from 'node:net';
import { createSecureContext } from 'node:tls';
import type { Command } from 'commander';
import { Home } from '../client/home.js';
import { readText } from '../client/text-file.js';
import { isLoopback } from '../mcp/http/loopback.js';
import type { AppOptions } from '../registry/app.js';
import { MAX_PEM_BYTES } from '../registry/limits.js';
import { parseDuration } from '../signing/duration.js';
import { UsageError } from '../trust/errors.js';
import { portOf } from './port.js';
import { DEFAULT_HOST, DEFAULT_PORT, DEFAULT_URL } from './registry-location.js';
import { variableOption } from './variable-option.js';

const OPTIONS = {
  '--host <host>': `the address to listen on (default: ${DEFAULT_HOST})`,
  '--port <number>': `the port; 0 picks a free one (default: that of a local registry in trust.json, or ${DEFAULT_PORT})`,
  '--tls-cert <file>': 'serve HTTPS with this PEM certificate chain',
  '--tls-key <file>': 'its private key',
  '--behind-proxy <addresses>': 'the proxies that end TLS, such as 10.0.0.5,10.1.0.0/24',
  '--report-retention <duration>': "how long agents' reports are kept (default: 397d, 13 months)",
};

export type ServeOptions = Partial<
  Record<'host' | 'port' | 'tlsCert' | 'tlsKey' | 'behindProxy' | 'reportRetention', string>
>;

export interface ServeSettings extends Pick<AppOptions, 'tls' | 'proxies'> {
  /** As in a URL, so an IPv6 address is in brackets. */
  hostname: string;
  port: number;
  retentionMs?: number;
}

export function addServeOptions(command: Command): Command {
  for (const [flags, description] of Object.entries(OPTIONS))
    command.addOption(variableOption(flags, description));
  return command;
}

/** An empty value counts as none, as a container's unset variables are empty. */
export function serveSettingsOf(options: ServeOptions): ServeSettings {
  const { host, port, behindProxy, reportRetention } = options;
  const hostname = hostnameOf(host || DEFAULT_HOST);
  const tls = tlsOf(options);
  if (!isLoopback(hostname) && !tls && !behindProxy) {
    throw new UsageError(
      `Tokens would reach ${hostname} over plain HTTP. Give --tls-cert and --tls-key, or name a TLS proxy with --behind-proxy.`,
    );
  }
  return {
    hostname,
    port: port ? portOf(port) : usualPort(),
    tls,
    proxies: behindProxy ? proxiesOf(behindProxy) : undefined,
    retentionMs: reportRetention ? parseDuration(reportRetention, '--report-retention') * 1000 : undefined,
  };
}

function usualPort(): number {
  const url = new URL(new Home().findTrust()?.trust.registry ?? DEFAULT_URL);
  return url.protocol === 'http:' && isLoopback(url.hostname) ? Number(url.port || 80) : DEFAULT_PORT;
}

function hostnameOf(host: string): string {
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:1/`;
  if (URL.canParse(url) && new URL(url).port === '1') return new URL(url).hostname;
  throw new UsageError('--host must be an address or a host name, with no scheme or port.');
}

function tlsOf({ tlsCert, tlsKey }: ServeOptions): AppOptions['tls'] {
  if (!tlsCert && !tlsKey) return undefined;
  if (!tlsCert || !tlsKey) throw new UsageError('TLS needs both --tls-cert and --tls-key. Add the other.');
  const tls = { cert: readText(tlsCert, MAX_PEM_BYTES), key: readText(tlsKey, MAX_PEM_BYTES) };
  let certificate: X509Certificate;
  let isPair: boolean;
  try {
    createSecureContext(tls);
    certificate = new X509Certificate(tls.cert);
    // OpenSSL itself compares the two only if they are of one algorithm.
    isPair = certificate.checkPrivateKey(createPrivateKey(tls.key));
  } catch {
    throw notAPair(tlsCert, tlsKey);
  }
  if (!isPair) throw notAPair(tlsCert, tlsKey);
  if (Date.parse(certificate.validTo) > Date.now()) return tls;
  throw new UsageError(`The certificate in ${tlsCert} expired on ${certificate.validTo}. Renew it.`);
}

function notAPair(cert: string, key: string): UsageError {
  return new UsageError(
    `${cert} must hold a PEM certificate, and ${key} its PEM private key with no passphrase.`,
  );
}

function proxiesOf(text: string): BlockList {
  const proxies = new BlockList();
  for (const network of text.split(',')) {
    const [, address = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(network.trim()) ?? [];
    const [family, most] = isIPv6(address) ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
    const bits = Number(prefix ?? most);
    if (!isIP(address) || bits < 1 || bits > most) {
      throw new UsageError(
        "--behind-proxy takes your proxies' IP addresses or networks between commas, such as 10.0.0.5,10.1.0.0/24. It cannot take every address.",
      );
    }
    proxies.addSubnet(address, bits, family);
  }
  return proxies;
}
