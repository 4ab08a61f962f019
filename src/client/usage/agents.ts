// The registry credits a report to the name of the token that sends it. These notes say which tokens share a name.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CallOptions } from '../api/endpoint.js';
import type { RegistryClient } from '../api/registry-client.js';
import { writePrivateFile } from '../private-file.js';

const noteOf = (folder: string, fingerprint: string): string => join(folder, 'agents', fingerprint);

/** Undefined unless the registry has named this token to a guard of this home. */
export function knownAgent(folder: string, fingerprint: string): Promise<string | undefined> {
  return readFile(noteOf(folder, fingerprint), 'utf8').catch(() => undefined);
}

/** Asks once for each token, while it is still valid. */
export async function learnAgent(
  folder: string,
  registry: RegistryClient,
  options: CallOptions,
): Promise<string> {
  const known = await knownAgent(folder, registry.tokenFingerprint);
  if (known !== undefined) return known;
  const { name } = await registry.me(options);
  try {
    writePrivateFile(noteOf(folder, registry.tokenFingerprint), name);
  } catch {
    // A full disk must not hold up the reports, whose leaving makes room.
  }
  return name;
}
