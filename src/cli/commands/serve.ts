import type { AddressInfo } from 'node:net';
import closeWithGrace from 'close-with-grace';
import type { Command } from 'commander';
import type { FastifyInstance } from 'fastify';
import { buildApp } from '../../registry/app.js';
import { DRAIN_MS } from '../../registry/limits.js';
import { Registry } from '../../registry/registry.js';
import { readOnly } from '../../registry/store/hold.js';
import { UsageError } from '../../trust/errors.js';
import { addConsoleOptions, consoleSettingsOf, type ConsoleOptions } from '../console-options.js';
import { print } from '../output.js';
import { addLocationOptions, locationOf, type LocationOptions } from '../registry-location.js';
import { addServeOptions, serveSettingsOf, type ServeOptions } from '../serve-options.js';

export default function serve(command: Command): void {
  addConsoleOptions(addServeOptions(addLocationOptions(command))).action(
    async (options: LocationOptions & ServeOptions & ConsoleOptions) => {
      const { hostname, port, tls, proxies, retentionMs } = serveSettingsOf(options);
      const console = consoleSettingsOf(options);
      const registry = await Registry.open(locationOf(options));
      if (retentionMs !== undefined) registry.usage.retentionMs = retentionMs;
      const { hold } = await registry.watcher.read();
      // The log may be a file on the disk that has just filled up. That must not end the registry.
      process.stderr.on('error', () => undefined);
      const app = await buildApp(registry, { logger: { stream: process.stderr }, console, tls, proxies });
      await listen(app, hostname, port);
      closeWithGrace({ delay: 2 * DRAIN_MS, logger: app.log }, async ({ err, signal }) => {
        if (err) app.log.error({ stack: err.stack }, 'stopping after an error');
        else app.log.info({ signal }, 'stopping');
        await app.close();
      });
      if (hold) app.log.warn(readOnly().message);
      const scheme = tls ? 'https' : 'http';
      print(`Registry listening on ${scheme}://${hostname}:${(app.server.address() as AddressInfo).port}`);
    },
  );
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
