import type { CommandTarget } from '../mcp/connection.js';
import { machineOf, secretsOf, type Surroundings } from '../mcp/target.js';

/** Where the SDKs' transports keep their settings. Another transport has none of these, and this process's values stand in. */
interface Settings {
  _serverParams?: CommandTarget;
  serverParams?: CommandTarget;
  _url?: URL;
  url?: URL;
  _requestInit?: { headers?: ConstructorParameters<typeof Headers>[0] };
  headers?: Record<string, string>;
}

export function surroundingsOfTransport(transport: object, cwd: string | undefined): Surroundings {
  const settings = transport as Settings;
  const started = settings._serverParams ?? settings.serverParams;
  const headers = settings._requestInit?.headers ?? settings.headers;
  const url = String(settings._url ?? settings.url ?? '');
  return {
    launch: null,
    machine: machineOf({ cwd: cwd ?? started?.cwd, env: started?.env }),
    secrets: secretsOf(started ?? { url, headers: headers && Object.fromEntries(new Headers(headers)) }),
  };
}
