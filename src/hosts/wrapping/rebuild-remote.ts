// A wrapped remote entry in its host's own form again, where no backup says what it was.
import { isObject, without, type JsonObject } from '../../snapshot/json.js';
import { UsageError } from '../../trust/errors.js';
import type { ConfigEntry } from '../config/entry.js';
import type { HostId } from '../hosts.js';
import { optionValue } from './invocation.js';
import type { Route } from './route.js';
import { inPlaceOf } from './shape.js';

/** Each host's key for OAuth settings, and its names for the client's id and secret. */
const OAUTH_NAMES: Partial<Record<HostId, [string, string, string]>> = {
  cursor: ['auth', 'CLIENT_ID', 'CLIENT_SECRET'],
  codex: ['oauth', 'client_id', 'client_secret'],
  zed: ['oauth', 'client_id', 'client_secret'],
};

export function rebuildRemote({ raw, env, place: { host } }: ConfigEntry, { options }: Route): JsonObject {
  const isCodex = host.id === 'codex';
  const used: string[] = [];
  const valueOf = (variable: string): string => {
    used.push(variable);
    const value = env[variable];
    if (value !== undefined) return value;
    if (host.variables)
      return ['cursor', 'vscode', 'windsurf'].includes(host.id) ? `\${env:${variable}}` : `\${${variable}}`;
    throw new UsageError(
      `${host.title} cannot take ${variable} from the environment. Set it in "env", and try again.`,
    );
  };

  const url = optionValue(options, '--url') ?? valueOf(optionValue(options, '--url-env') ?? '');
  const headers: JsonObject = {};
  const fields: JsonObject = {};
  const passedHeaders: JsonObject = {};
  for (const [flag, value] of options) {
    const [, name = '', rest = ''] = /^([^:=]*)[:=]\s*(.*)$/s.exec(value) ?? [];
    if (flag === '--header') headers[name] = rest;
    else if (flag === '--header-env' && isCodex && !(rest in env)) passedHeaders[name] = rest;
    else if (flag === '--header-env') headers[name] = valueOf(rest);
    else if (flag === '--bearer-env' && isCodex && !(value in env)) fields.bearer_token_env_var = value;
    else if (flag === '--bearer-env') headers.Authorization = `Bearer ${valueOf(value)}`;
  }

  const [oauthKey, idKey, secretKey] = OAUTH_NAMES[host.id] ?? ['oauth', 'clientId', 'clientSecret'];
  const [id, secret, scope, port] = ['client-id', 'client-secret-env', 'scope', 'port'].map((name) =>
    optionValue(options, `--oauth-${name}`),
  );
  const scopes = scope && { scopes: host.id === 'claude-code' ? scope : scope.split(' ') };
  const oauth = {
    ...(id && { [idKey]: id }),
    ...(secret && { [secretKey]: valueOf(secret) }),
    ...(port && { callbackPort: Number(port) }),
    ...(!isCodex && scopes),
  };

  const isSse = /\/sse\/?(?:\?|$)/.test(url);
  const urlKeys: Partial<Record<HostId, string>> = {
    windsurf: 'serverUrl',
    gemini: isSse || 'type' in raw ? 'url' : 'httpUrl',
  };
  const tables = {
    [isCodex ? 'http_headers' : 'headers']: headers,
    env_http_headers: passedHeaders,
    [oauthKey]: oauth,
    // Codex refuses `env` beside a URL.
    env: isObject(raw.env) && !isCodex ? without(raw.env, ...used) : {},
  };
  return inPlaceOf(raw, ['command', 'args', 'env', 'env_vars', 'cwd'], {
    ...(('type' in raw || host.id === 'claude-code') && { type: isSse ? 'sse' : 'http' }),
    ...('transport' in raw && { transport: isSse ? 'sse' : 'http' }),
    [urlKeys[host.id] ?? 'url']: url,
    ...fields,
    ...(isCodex && scopes),
    ...Object.fromEntries(Object.entries(tables).filter(([, table]) => Object.keys(table).length > 0)),
  });
}
