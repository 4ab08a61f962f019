// A remote entry as options of the proxy. Arguments are visible to every process, so values go by the environment.
import { isObject, type Json, type JsonObject } from '../../snapshot/json.js';
import { findSecrets, secretValuesOf } from '../../snapshot/secrets.js';
import { UsageError } from '../../trust/errors.js';
import { TYPE_KEYS, URL_KEYS, type ConfigEntry } from '../config/entry.js';
import { listAt, tableAt, textAt } from '../config/fields.js';
import type { Option } from './invocation.js';

const HEADER_KEYS = ['headers', 'http_headers'];
const OAUTH_KEYS = ['oauth', 'auth'];
/** The keys that a host refuses or ignores beside a command. */
export const REMOTE_KEYS = [
  ...URL_KEYS,
  ...HEADER_KEYS,
  ...OAUTH_KEYS,
  'env_http_headers',
  'bearer_token_env_var',
  'scopes',
];
/** Ways to sign in that only the host has. */
const HOST_ONLY_KEYS = [
  'headersHelper',
  'http_headers_helper',
  'authProviderType',
  'oauth_resource',
  'bearer_token',
];
const HTTP_TYPE = /^(?:https?|sse|remote|streamable[-_]?http)$/i;

export interface RemoteSettings {
  options: Option[];
  /** To add to the entry's `env`, unexpanded. */
  env: Record<string, string>;
  /** The user's variables that Codex must pass on. */
  passed: string[];
}

export function remoteSettings({ raw, env }: ConfigEntry, url: string): RemoteSettings {
  const hostOnly = HOST_ONLY_KEYS.find((key) => key in raw);
  if (hostOnly) throw unsupported(hostOnly);
  if (!TYPE_KEYS.every((key) => HTTP_TYPE.test(textAt(raw, key) ?? 'http')) || /^wss?:/i.test(url))
    throw new UsageError(
      'The proxy speaks Streamable HTTP and SSE, and this entry is neither. Use one of those.',
    );

  const settings: RemoteSettings = { options: [], env: {}, passed: [] };
  const hide = (wanted: string, value: string): string => {
    let variable = wanted;
    while (variable in env || variable in settings.env) variable += '_';
    settings.env[variable] = value;
    return variable;
  };
  const pass = (variable: string): string => (settings.passed.push(variable), variable);

  const mayHoldSecret =
    /[?@$#]/.test(url) || hasOddSegment(url) || findSecrets(url, '', secretValuesOf(env)).length > 0;
  settings.options.push(mayHoldSecret ? ['--url-env', hide('MCP_URL', url)] : ['--url', url]);
  // Any header may be a secret, whatever its name.
  for (const [name, value] of HEADER_KEYS.flatMap((key) => Object.entries(tableAt(raw, key)))) {
    const token = name === 'Authorization' ? /^Bearer (\S.*)$/s.exec(value)?.[1] : undefined;
    const variable = `MCP_HEADER_${name.toUpperCase().replace(/\W/g, '_')}`;
    if (token !== undefined) settings.options.push(['--bearer-env', hide('MCP_BEARER_TOKEN', token)]);
    else if (value.trim() === '') settings.options.push(['--header', `${name}:`]);
    else settings.options.push(['--header-env', `${name}=${hide(variable, value)}`]);
  }
  for (const [name, variable] of Object.entries(tableAt(raw, 'env_http_headers')))
    settings.options.push(['--header-env', `${name}=${pass(variable)}`]);
  const bearer = textAt(raw, 'bearer_token_env_var');
  if (bearer !== undefined) settings.options.push(['--bearer-env', pass(bearer)]);
  if (
    !settings.passed.every(
      (variable) => /^[A-Z_][A-Z\d_]*$/i.test(variable) && findSecrets(variable, '', []).length === 0,
    )
  )
    throw new UsageError(
      'It has a value where the name of a variable belongs. Put the value in a variable, and name that.',
    );

  for (const [key, value] of oauthFields(raw)) {
    const text = Array.isArray(value)
      ? listAt({ [key]: value }, key).join(' ')
      : tableAt({ oauth: { [key]: value } }, 'oauth')[key];
    const field = key.toLowerCase().replaceAll('_', '');
    if (text === undefined || (field === 'enabled' && value === true)) continue;
    if (field === 'clientid') settings.options.push(['--oauth-client-id', text]);
    else if (field === 'clientsecret')
      settings.options.push(['--oauth-client-secret-env', hide('MCP_CLIENT_SECRET', text)]);
    else if (field === 'scopes') settings.options.push(['--oauth-scope', text]);
    else if (field === 'callbackport') settings.options.push(['--oauth-port', text]);
    else throw unsupported(key);
  }
  return settings;
}

/** A key in a path has no one shape. Words are short or in lower case, and have few digits. */
function hasOddSegment(url: string): boolean {
  const segments = url.split('/').slice(3);
  return segments.some((segment) => segment.length >= 10 && !/^[a-z._-]*\d{0,2}$/.test(segment));
}

function oauthFields(raw: JsonObject): [string, Json | undefined][] {
  const nested = OAUTH_KEYS.filter((key) => key in raw).flatMap((key) => {
    const value = raw[key];
    if (isObject(value)) return Object.entries(value);
    throw unsupported(key);
  });
  return 'scopes' in raw ? [...nested, ['scopes', raw.scopes]] : nested;
}

function unsupported(key: string): UsageError {
  return new UsageError(
    `The proxy has nothing like "${key}", so the server would stop working. Use a header or plain OAuth instead.`,
  );
}
