import { createHash } from 'node:crypto';
import { join } from 'node:path';

/** One file for each URL, so that no server is sent another's token. The name is a hash: a URL may hold a secret. */
export function grantFile(folder: string, server: URL): string {
  return join(folder, `${createHash('sha256').update(server.href).digest('hex')}.json`);
}
