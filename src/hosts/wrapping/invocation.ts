// The arguments of `toolvouch proxy`, as a config file holds them.
import { createHash } from 'node:crypto';
import { isServerName } from '../../trust/names.js';

export type Option = readonly [flag: string, value: string];

export interface Invocation {
  server: string;
  /** For a remote server. */
  options: Option[];
  /** For a local one: its command and arguments. */
  words: string[];
}

/** Names in the registry, by entry name, where the two differ. */
export type Names = ReadonlyMap<string, string>;

const URL_FLAG = /^--url(?:-env)?$/;
const FLAG =
  /^--(?:url(?:-env)?|header(?:-env)?|bearer-env|oauth-(?:client-id|client-secret-env|scope|port))$/;

/** The same on every machine, because allowlists match a wrapped command exactly. */
export function serverNameOf(entryName: string, names: Names): string {
  const name = names.get(entryName) ?? entryName;
  if (isServerName(name)) return name;
  const plain = name.replace(/[^\w.-]+/g, '-').replace(/^[_.-]+|-$/g, '');
  if (isServerName(plain) && /^[ -~]*$/.test(name)) return plain;
  // Two names in another script must not become one.
  const hash = createHash('sha256').update(name.normalize()).digest('hex').slice(0, 8);
  return `${plain.slice(0, 64) || 'server'}-${hash}`;
}

export function formatInvocation({ server, options, words }: Invocation): string[] {
  return ['proxy', server, ...options.flat(), ...(words.length > 0 ? ['--', ...words] : [])];
}

/** Takes what follows `proxy`. Undefined for anything but one guarded server on stdio. */
export function parseInvocation([server = '', ...rest]: readonly string[]): Invocation | undefined {
  const options: Option[] = [];
  while (rest.length > 0 && rest[0] !== '--') {
    const [flag = '', ...attached] = (rest.shift() as string).split('=');
    const value = attached.length > 0 ? attached.join('=') : rest.shift();
    if (!FLAG.test(flag) || value === undefined) return undefined;
    options.push([flag, value]);
  }
  const words = rest.slice(1);
  const urls = options.filter(([flag]) => URL_FLAG.test(flag)).length;
  const hasOneTarget = words.length > 0 ? options.length === 0 : urls === 1;
  return isServerName(server) && hasOneTarget ? { server, options, words } : undefined;
}

export function optionValue(options: readonly Option[], wanted: string): string | undefined {
  return options.findLast(([flag]) => flag === wanted)?.[1];
}

export function variablesReadBy(options: readonly Option[]): string[] {
  return options.filter(([flag]) => flag.endsWith('-env')).map(([, value]) => value.replace(/^.*=/s, ''));
}
