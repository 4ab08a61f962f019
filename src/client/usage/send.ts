import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { CallOptions } from '../api/endpoint.js';
import type { RegistryClient } from '../api/registry-client.js';
import { RegistryError } from '../api/registry-error.js';
import { spooledNames } from './spool.js';

/** Stops at the first failure that may pass. The registry ignores a report that it already has. */
export async function sendSpooled(
  folder: string,
  registry: RegistryClient,
  options: CallOptions,
): Promise<void> {
  for (const name of spooledNames(folder)) {
    const path = join(folder, name);
    try {
      const json: unknown = JSON.parse(await readFile(path, 'utf8'));
      await registry.report(json, options);
    } catch (error) {
      if (!isBeyondSending(error)) throw error;
    }
    await rm(path, { force: true });
  }
}

/** Another guard has sent it, or it is damaged and would hold up the rest for ever. A gap then shows its loss. */
function isBeyondSending(error: unknown): boolean {
  if (error instanceof RegistryError)
    return error.status >= 400 && ['malformed', 'too-large'].includes(error.code);
  return error instanceof SyntaxError || (error as NodeJS.ErrnoException).code === 'ENOENT';
}
