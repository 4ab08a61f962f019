import { Home } from '../home.js';
import { RegistryClient } from './registry-client.js';

/** The registry that this home trusts, called with its token. */
export function registryOf(home = new Home()): RegistryClient {
  return new RegistryClient({ url: home.trust().registry, token: home.token() });
}
