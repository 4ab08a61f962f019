import { join } from 'node:path';
import { checkServerName } from '../trust/names.js';
import { RegistryClient } from './api/registry-client.js';
import type { GuardServices, RequestDesk } from './guard/host.js';
import type { Home } from './home.js';
import { openStanding } from './status/source.js';
import { Recorder } from './usage/recorder.js';

/** A guard's links to the registry that this home trusts. */
export function openServices(server: string, home: Home): GuardServices {
  checkServerName(server);
  const { registry: url, organisation } = home.trust();
  const token = home.findToken();
  const registry = token === undefined ? undefined : new RegistryClient({ url, token });
  return {
    standing: openStanding({ server, home }),
    requests: registry && requestDesk(server, registry),
    uses: registry && new Recorder(server, join(home.spoolFolder, organisation), registry),
  };
}

function requestDesk(server: string, registry: RegistryClient): RequestDesk {
  return {
    file: (snapshot) => registry.fileRequest(server, snapshot, 'guard'),
    url: (digest) => registry.requestUrl(server, digest),
  };
}
