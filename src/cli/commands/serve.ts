import { isIPv6, type AddressInfo } from 'node:net';
import closeWithGrace from 'close-with-grace';
import type { Command } from 'commander';
import type { FastifyInstance } from 'fastify';
import { Home } from '../../client/home.js';
import { isLoopback } from '../../mcp/http/loopback.js';
import { buildApp } from '../../registry/app.js';
import { DRAIN_MS } from '../../registry/limits.js';
import { Registry } from '../../registry/registry.js';
import { UsageError } from '../../trust/errors.js';
import { addConsoleOptions, consoleSettingsOf, type ConsoleOptions } from '../console-options.js';
import { print } from '../output.js';
import { portOf } from '../port.js';
import {
  addLocationOptions,
  DEFAULT_HOST,
  DEFAULT_PORT,
  DEFAULT_URL,
  locationOf,
  type LocationOptions,
} from '../registry-location.js';

interface Options extends LocationOptions, ConsoleOptions {
  host: string;
  port?: string;
  behindProxy?: boolean;
}

export default function serve(command: Command): void {
  addConsoleOptions(command);
  addLocationOptions(command)
    .option('--host <host>', 'the address to listen on', DEFAULT_HOST)
    .option(
      '--port <number>',
      `the port; 0 picks a free one (default: that of a local registry in trust.json, or ${DEFAULT_PORT})`,
    )
    .option('--behind-proxy', 'a proxy in front ends TLS, so plain HTTP may be served beyond loopback')
    .action(async (options: Options) => {
      const port = options.port === undefined ? usualPort() : portOf(options.port);
      const hostname = hostnameOf(options.host);
      if (!isLoopback(hostname) && !options.behindProxy) {
        throw new UsageError(
          `Tokens would reach ${hostname} over plain HTTP. Put a TLS proxy in front, and add --behind-proxy.`,
        );
      }
      const consoleSettings = consoleSettingsOf(options);
      const registry = await Registry.open(locationOf(options));
      const app = await buildApp(registry, { logger: { stream: process.stderr }, console: consoleSettings });
      await listen(app, hostname, port);
      closeWithGrace({ delay: 2 * DRAIN_MS, logger: app.log }, async ({ err, signal }) => {
        if (err) app.log.error({ stack: err.stack }, 'stopping after an error');
        else app.log.info({ signal }, 'stopping');
        await app.close();
      });
      print(`Registry listening on http://${hostname}:${(app.server.address() as AddressInfo).port}`);
    });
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

async function listen(app: FastifyInstance, hostname: string, port: number): Promise<void> {
  try {
    await app.listen({ host: hostname.replace(/[[\]]/g, ''), port });
  } catch (error) {
    await app.close();
    const { code } = error as NodeJS.ErrnoException;
    const advice =
      code === 'EADDRINUSE'
        ? 'The port is in use, perhaps by a registry. Stop that, or change --port.'
        : 'Check --host and --port.';
    throw new UsageError(`Could not listen on ${hostname}:${port} (${code ?? 'no cause given'}). ${advice}`);
  }
}
