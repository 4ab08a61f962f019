import { checkServerName } from '../trust/names.js';
import { RegistryClient } from './api/registry-client.js';
import type { GuardServices, RequestDesk } from './guard/host.js';
import type { Home } from './home.js';
import { openStanding } from './status/source.js';

/** A guard's links to the registry that this home trusts. */
export function openServices(server: string, home: Home): GuardServices {
  checkServerName(server);
  const { registry: url } = home.trust();
  const token = home.findToken();
  return {
    standing: openStanding({ server, home }),
    requests: token === undefined ? undefined : requestDesk(server, new RegistryClient({ url, token })),
  };
}

function requestDesk(server: string, registry: RegistryClient): RequestDesk {
  return {
    file: (snapshot) => registry.fileRequest(server, snapshot, 'guard'),
    url: (digest) => registry.requestUrl(server, digest),
  };
}
