// How `serve` is told who may read the console.
import type { Command } from 'commander';
import { isLoopback } from '../mcp/http/loopback.js';
import { VIEWER_ROLES, type ConsoleSettings, type ProviderSettings } from '../registry/console/settings.js';
import { UsageError } from '../trust/errors.js';
import { variableOption } from './variable-option.js';

const OPTIONS = {
  '--url <url>': 'the address at which browsers reach the registry',
  '--oidc-issuer <url>': "the identity provider's issuer; without it, people sign in with tokens",
  '--oidc-client-id <id>': "the registry's client there; its secret goes in TOOLVOUCH_OIDC_CLIENT_SECRET",
  '--oidc-roles <map>': 'GROUP=ROLE pairs, such as "security=approver,audit=auditor"',
  '--oidc-groups-claim <name>': 'the claim that lists groups (default: groups)',
  '--oidc-scope <scopes>': 'the scopes to ask for (default: "openid profile email")',
};

export interface ConsoleOptions {
  url?: string;
  oidcIssuer?: string;
  oidcClientId?: string;
  oidcRoles?: string;
  oidcGroupsClaim?: string;
  oidcScope?: string;
}

export function addConsoleOptions(command: Command): Command {
  for (const [flags, description] of Object.entries(OPTIONS))
    command.addOption(variableOption(flags, description).helpGroup('Console:'));
  return command;
}

/** An empty value counts as none, as a container's unset variables are empty. */
export function consoleSettingsOf(options: ConsoleOptions, env = process.env): ConsoleSettings {
  const { oidcIssuer, oidcClientId, oidcRoles, oidcGroupsClaim, oidcScope } = options;
  const url = options.url ? urlOf('--url', options.url) : undefined;
  const clientSecret = env.TOOLVOUCH_OIDC_CLIENT_SECRET || undefined;
  if (![oidcIssuer, oidcClientId, oidcRoles, oidcGroupsClaim, oidcScope, clientSecret].some(Boolean))
    return { url };
  if (!url || !oidcIssuer || !oidcClientId || !oidcRoles) {
    const given = {
      '--url': url,
      '--oidc-issuer': oidcIssuer,
      '--oidc-client-id': oidcClientId,
      '--oidc-roles': oidcRoles,
    };
    const missing = Object.entries(given).flatMap(([name, value]) => (value ? [] : [name]));
    throw new UsageError(`Single sign-on is only partly set up. Add ${missing.join(' and ')}.`);
  }
  const scopes = ['openid', ...((oidcScope || 'profile email').match(/[^\s,]+/g) ?? [])];
  const provider = {
    issuer: urlOf('--oidc-issuer', oidcIssuer),
    clientId: oidcClientId,
    clientSecret,
    scope: [...new Set(scopes)].join(' '),
    groupsClaim: oidcGroupsClaim || 'groups',
    roles: rolesOf(oidcRoles),
  };
  return { url, provider };
}

function urlOf(option: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isSafe = url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url.hostname));
  if (url && isSafe && url.href === url.origin + url.pathname) return url;
  throw new UsageError(
    `${option} must be an https:// URL, or http:// on loopback, with no password or query.`,
  );
}

/** A group's name may itself hold commas and equals signs, as a directory's names do. */
function rolesOf(text: string): ProviderSettings['roles'] {
  const parts = text.split(new RegExp(`=\\s*(${VIEWER_ROLES.join('|')})\\s*(?:,|$)`));
  const roles = parts.flatMap((part, index) => {
    const role = index % 2 === 1 ? VIEWER_ROLES.find((one) => one === part) : undefined;
    return role ? [{ group: parts[index - 1]?.trim() ?? '', role }] : [];
  });
  // A misspelt role would otherwise pass for the start of the next group's name.
  const isGroup = (name: string): boolean =>
    /^[^=]+$|^(?:cn|ou|dc)=[^=]+(?:,\s*(?:cn|ou|dc|o)=[^=]+)*$/i.test(name);
  if (parts.at(-1)?.trim() === '' && roles.length > 0 && roles.every(({ group }) => isGroup(group)))
    return roles;
  throw new UsageError(
    `--oidc-roles takes GROUP=ROLE pairs between commas, where ROLE is ${VIEWER_ROLES.join(', ')}.`,
  );
}
