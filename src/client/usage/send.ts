import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { CallOptions } from '../api/endpoint.js';
import type { RegistryClient } from '../api/registry-client.js';
import { RegistryError } from '../api/registry-error.js';
import { knownAgent, learnAgent } from './agents.js';
import { MAX_UNCLAIMED_MS } from './limits.js';
import { makerOf, spooledNames } from './spool.js';

/** Sends the reports of this token's agent, and no other's. Stops at the first failure that may pass. */
export async function sendSpooled(
  folder: string,
  registry: RegistryClient,
  options: CallOptions,
): Promise<void> {
  const names = spooledNames(folder);
  if (names.length === 0) return;
  const agent = await learnAgent(folder, registry, options);
  const own = new Set<string | undefined>([registry.tokenFingerprint]);
  for (const maker of new Set(names.map(makerOf)))
    if (maker && (await knownAgent(folder, maker)) === agent) own.add(maker);
  for (const name of names) {
    const path = join(folder, name);
    try {
      if (own.has(makerOf(name))) await registry.report(JSON.parse(await readFile(path, 'utf8')), options);
      else if (Date.now() - (await stat(path)).mtimeMs < MAX_UNCLAIMED_MS) continue;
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
