import { join } from 'node:path';
import { RegistryClient } from './api/registry-client.js';
import type { GuardServices } from './guard/host.js';
import type { Home } from './home.js';
import { openStanding } from './status/source.js';
import { Recorder } from './usage/recorder.js';

/** A guard's links to the registry that this home trusts. */
export function openServices(server: string, home: Home): GuardServices {
  const standing = openStanding({ server, home });
  const { registry: url, organisation } = home.trust();
  const token = home.findToken();
  if (token === undefined) return { standing };
  const first = new RegistryClient({ url, token });
  // The token is read each time, so that replacing it needs no restart.
  const current = (): RegistryClient => new RegistryClient({ url, token: home.token() });
  return {
    standing,
    requests: {
      file: async (snapshot) => current().fileRequest(server, snapshot, 'guard'),
      url: (digest) => first.requestUrl(server, digest),
    },
    uses: new Recorder(server, join(home.spoolFolder, organisation), first, current),
  };
}
