// How an entry reaches its server through the proxy: as it is written, or as `wrap` would write it.
import { UsageError } from '../../trust/errors.js';
import type { ConfigEntry } from '../config/entry.js';
import { parseInvocation, serverNameOf, type Invocation, type Names } from './invocation.js';
import { launcherLength } from './launcher.js';
import { remoteSettings } from './remote.js';

export interface Route extends Invocation {
  /** Present when the entry is already wrapped. */
  launcher: string[] | undefined;
  /** The entry's `env`, with what wrapping adds to it. */
  env: Record<string, string>;
  passed: string[];
}

export function wrappedRoute({ words, env }: ConfigEntry): Route | undefined {
  const length = launcherLength(words);
  if (length === undefined) return undefined;
  const invocation = parseInvocation(words.slice(length + 1));
  if (invocation) return { ...invocation, launcher: words.slice(0, length), env, passed: [] };
  throw new UsageError(
    'Its arguments are not `proxy SERVER --url URL` or `proxy SERVER -- COMMAND`. Correct them.',
  );
}

/** Undefined for a server whose command is not in the file. */
export function routeOf(entry: ConfigEntry, names: Names): Route | undefined {
  const { name, words, url, env } = entry;
  const plain = {
    server: serverNameOf(name, names),
    launcher: undefined,
    options: [],
    words,
    env,
    passed: [],
  };
  if (url === undefined) return words.length > 0 ? (wrappedRoute(entry) ?? plain) : undefined;
  const remote = remoteSettings(entry, url);
  return { ...plain, ...remote, env: { ...env, ...remote.env } };
}
