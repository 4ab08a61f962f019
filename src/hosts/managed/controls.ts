// Each host's managed allowlist, in its vendor's format. None of them holds a secret.
import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'smol-toml';
import { isSecretName } from '../../snapshot/secrets.js';
import { escapePattern } from '../../snapshot/slots.js';
import type { ConfigEntry } from '../config/entry.js';
import { variablesAgainstGuard } from '../environment.js';
import type { HostId } from '../hosts.js';
import { hasVariables } from '../variables.js';
import type { Allowed, Word } from './allowed.js';

type LeaveOut = (entry: ConfigEntry, reason: string) => void;

/** A password can be any short word, so only the name says that such a value is not one. */
const SETTING_NAME = /(?:^|_)(?:MODE|LEVEL|PORT|TIMEOUT|ENV|REGION|TRANSPORT|FORMAT)$/i;

export interface Control {
  host: HostId;
  file: string;
  /** Where an administrator puts it. */
  destination: string;
  /** Undefined where an empty list would allow everything. */
  write(allowed: Allowed[], leaveOut: LeaveOut): string | undefined;
}

export const CONTROLS: readonly Control[] = [
  {
    host: 'claude-code',
    file: 'managed-settings.json',
    destination: '/etc/claude-code, /Library/Application Support/ClaudeCode or C:\\Program Files\\ClaudeCode',
    write: (allowed, leaveOut) =>
      json({ allowManagedMcpServersOnly: true, allowedMcpServers: serverCommands(allowed, leaveOut) }),
  },
  {
    host: 'vscode',
    file: 'managed-settings.json',
    destination:
      '/etc/github-copilot, /Library/Application Support/GitHubCopilot or C:\\Program Files\\GitHubCopilot',
    write: (allowed, leaveOut) => json({ allowedMcpServers: serverCommands(allowed, leaveOut) }),
  },
  {
    host: 'codex',
    file: 'requirements.toml',
    destination: '/etc/codex, or the managed requirements of your workspace',
    write(allowed, leaveOut) {
      const matcher = ({ text, varies }: Word): object =>
        varies ? { match: 'regex', expression: '.+' } : { match: 'exact', value: text };
      const servers = byName(allowed, leaveOut, (one) => {
        const [executable, ...args] = commandOf(one);
        return { identity: { command: { executable: executable?.text, args: args.map(matcher) } } };
      });
      return stringify({ mcp_servers: servers });
    },
  },
  {
    host: 'gemini',
    file: 'settings.json',
    destination: '/etc/gemini-cli, /Library/Application Support/GeminiCli or C:\\ProgramData\\gemini-cli',
    write(allowed, leaveOut) {
      // Its allowlist holds names only, so each name is also defined here, where a user cannot override it.
      const mcpServers = byName(exact(allowed, leaveOut), leaveOut, (one) => {
        const [command, ...args] = commandOf(one).map(({ text }) => text);
        return { command, args, env: sharedEnvironment(one) };
      });
      const names = Object.keys(mcpServers);
      return json({
        mcp: names.length > 0 ? { allowed: names } : { allowed: ['none'], excluded: ['none'] },
        mcpServers,
      });
    },
  },
  {
    host: 'cursor',
    file: 'allowlist.txt',
    destination: "the team dashboard's MCP allowlist, one entry a line",
    write(allowed) {
      const lines = allowed.flatMap(({ launchers, words }) =>
        launchers.map((launcher) =>
          [
            ...launcher,
            ...words.map(({ text, varies }) => (varies ? '*' : text.replace(/[\r\n]+/g, '*'))),
          ].join(' '),
        ),
      );
      return lines.length > 0 ? `${[...new Set(lines)].join('\n')}\n` : undefined;
    },
  },
  {
    host: 'windsurf',
    file: 'allowlist.json',
    destination:
      "the team settings' MCP allowlist, each name as a Server ID and its value as the Server Config",
    write(allowed, leaveOut) {
      const servers = byName(allowed, leaveOut, (one) => {
        const [command, ...args] = commandOf(one).map(({ text, varies }) =>
          varies ? '.+' : escapePattern(text),
        );
        return { command, args };
      });
      return allowed.length > 0 ? json(servers) : undefined;
    },
  },
];

function commandOf({ launchers: [launcher = []], words }: Allowed): Word[] {
  return [...launcher.map((text) => ({ text })), ...words];
}

function serverCommands(allowed: Allowed[], leaveOut: LeaveOut): object[] {
  const commands = exact(allowed, leaveOut).flatMap(({ launchers, words }) =>
    launchers.map((launcher) => [...launcher, ...words.map(({ text }) => text)]),
  );
  return [
    ...new Map(commands.map((command) => [JSON.stringify(command), { serverCommand: command }])).values(),
  ];
}

function exact(allowed: Allowed[], leaveOut: LeaveOut): Allowed[] {
  return allowed.filter(({ entry, words }) => {
    const holdsSecret = words.some(({ varies }) => varies === 'secret');
    if (holdsSecret)
      leaveOut(
        entry,
        'It has a secret in its arguments, which an exact match would publish. Move that to "env".',
      );
    return !holdsSecret;
  });
}

/** For hosts that allow one command under each name. */
function byName(
  allowed: Allowed[],
  leaveOut: LeaveOut,
  valueOf: (one: Allowed) => object,
): Record<string, object> {
  const chosen = new Map<string, Allowed>();
  for (const one of allowed) {
    const first = chosen.get(one.entry.name);
    if (!first) chosen.set(one.entry.name, one);
    else if (!isDeepStrictEqual(first.words, one.words))
      leaveOut(
        one.entry,
        'Another entry of that name has other arguments, and the host allows one. Rename it.',
      );
  }
  return Object.fromEntries([...chosen].map(([name, one]) => [name, valueOf(one)]));
}

/** A value that may be a secret gives way to the user's own variable of that name. */
function sharedEnvironment({ entry, route }: Allowed): Record<string, string> {
  const unsafe = variablesAgainstGuard(Object.entries(route.env), {
    isSearched: true,
    isRemote: route.words.length === 0,
  });
  return Object.fromEntries(
    Object.entries(route.env)
      .filter(([name]) => !unsafe.includes(name) && /^\w+$/.test(name))
      .map(([name, value]) => {
        const reference = /^\$(?:\{(?:env:)?(\w+)\}|(\w+))$/.exec(value);
        if (reference && hasVariables(value, entry.place.host))
          return [name, `\${${reference[1] ?? reference[2] ?? ''}}`];
        const isPlain =
          /^(?:true|false|[01])$/.test(value) || (SETTING_NAME.test(name) && /^[a-z\d-]{1,16}$/.test(value));
        return [name, isPlain && !isSecretName(name) && !name.startsWith('MCP_') ? value : `\${${name}}`];
      }),
  );
}

function json(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
