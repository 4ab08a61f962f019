// A home folder and a project with every host's config file, and each host's way to start an entry.
import { chmodSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { CLI, scratch } from './cli.js';

export const SECRET = 'hunter2-Zq81xW0p-secret';
export const DEFAULT_HOME =
  process.platform === 'darwin' ? 'Library/Preferences/toolvouch' : '.config/toolvouch';
const APPLICATIONS = process.platform === 'darwin' ? 'Library/Application Support' : '.config';

/** An empty home and project, and the variables with which the command sees nothing else. */
export function workstation(t) {
  const folder = scratch(t);
  const [home, project, bin] = ['user', 'user/project', 'bin'].map((name) => join(folder, name));
  for (const path of [join(project, '.git'), bin]) mkdirSync(path, { recursive: true });
  chmodSync(CLI, 0o755);
  symlinkSync(CLI, join(bin, 'toolvouch'));
  symlinkSync(process.execPath, join(bin, 'node'));
  const elsewhere = ['XDG_CONFIG_HOME', 'CODEX_HOME', 'CLAUDE_CONFIG_DIR', 'GEMINI_CLI_HOME', 'APPDATA'];
  const env = { HOME: home, PATH: bin, ...Object.fromEntries(elsewhere.map((name) => [name, ''])) };
  const write = (name, content) => {
    const path = join(home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
    return path;
  };
  // Node or the checkout may lie under the real home, which is another user's to this station.
  const launching = (target) => ({ ...target, env: { ...target.env, HOME: home } });
  return { folder, home, project, bin, env, write, launching };
}

/** Each file has a local entry, and a remote one if its host has them. `words` start the local server. */
export function editorFiles({ words, url, project }) {
  const [command, ...args] = words;
  const [COMMAND, ARGS] = [JSON.stringify(command), JSON.stringify(args)];
  const plain = (value) => `${JSON.stringify(value, null, 2)}\n`;
  return {
    [`${APPLICATIONS}/Claude/claude_desktop_config.json`]: `\uFEFF${plain({
      globalShortcut: '',
      mcpServers: { local: { command, args, env: { API_TOKEN: SECRET } } },
    }).replaceAll('\n', '\r\n')}`,
    '.claude.json': plain({
      numStartups: 3,
      mcpServers: { local: { type: 'stdio', command, args, env: {} } },
      projects: {
        [project]: {
          mcpServers: { remote: { type: 'http', url, headers: { Authorization: `Bearer ${SECRET}` } } },
        },
      },
    }),
    'project/.mcp.json': JSON.stringify({
      mcpServers: {
        local: { command: words },
        remote: {
          type: 'streamable_http',
          url: `\${REMOTE_URL:-${url}}`,
          headers: { Authorization: 'Bearer ${API_TOKEN}' },
        },
      },
    }),
    '.cursor/mcp.json': plain({
      mcpServers: {
        local: { command: words.map((word) => `"${word}"`).join(' ') },
        remote: { url, headers: { Authorization: 'Bearer ${env:API_TOKEN}' } },
      },
    }),
    'project/.vscode/mcp.json': `{
\t// Asked for once.
\t"inputs": [{ "id": "token", "type": "promptString", "password": true },],
\t"servers": {
\t\t"local": { "type": "stdio", "command": ${COMMAND}, /* reviewed */ "args": ${ARGS}, "cwd": "\${workspaceFolder}", },
\t\t"remote": {
\t\t\t"type": "http", // the new transport
\t\t\t"url": "${url}", // production
\t\t\t"headers": {
\t\t\t\t// Never commit the value.
\t\t\t\t"Authorization": "Bearer \${input:token}",
\t\t\t},
\t\t},
\t},
}`,
    [`${APPLICATIONS}/Code/User/profiles/4a1f/mcp.json`]: plain({ servers: { local: { command, args } } }),
    '.codeium/windsurf/mcp_config.json': plain({
      mcpServers: {
        remote: { serverUrl: url, headers: { Authorization: `Bearer ${SECRET}` }, disabledTools: [] },
      },
    }),
    '.config/devin/mcp_config.json': plain({ mcpServers: { local: { command, args } } }),
    '.codex/config.toml': `model = 'large' # the default

[mcp_servers.local]
command = ${COMMAND} # pinned
args = ${ARGS}
startup_timeout_sec = 20.0

[mcp_servers.remote]
# Hosted by the platform team.
url = "${url}" # production
bearer_token_env_var = "API_TOKEN"

[mcp_servers.remote.http_headers]
X-Region = "north"
`,
    '.gemini/settings.json': `// Personal settings.\n${plain({
      theme: 'dark',
      mcpServers: {
        local: { command, args, timeout: 30000 },
        remote: { httpUrl: url, headers: { Authorization: 'Bearer $API_TOKEN' } },
      },
    })}`,
    '.config/zed/settings.json': `// Zed settings
{
  "buffer_font_size": 15.0,
  "context_servers": {
    "local": { "command": { "path": ${COMMAND}, "args": ${ARGS} }, "settings": {} },
    "remote": { "url": "${url}", "headers": { "Authorization": "Bearer ${SECRET}" } },
  },
}
`,
  };
}

/** The stdio entries of a file, read without the product's code, as their host would start them. */
export function launchesIn(path, { project, bin, variables }) {
  const text = readFileSync(path, 'utf8').replace(/^\uFEFF/, '');
  const root = path.endsWith('.toml') ? parseToml(text) : parseJson(text, [], { allowTrailingComma: true });
  const sections = [
    root.mcpServers,
    root.servers,
    root.context_servers,
    root.mcp_servers,
    root.projects?.[project].mcpServers,
  ];
  const known = { ...variables, workspaceFolder: project };
  const expands = !/claude_desktop|zed|codex/.test(path);
  const expand = (value) =>
    expands
      ? value.replace(
          /\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}|\$(\w+)/g,
          (_, name, fallback, bare) => known[name ?? bare] ?? fallback,
        )
      : value;
  // A desktop editor that was started from the Dock has no shell's PATH.
  const hasPath = /\.claude\.json|codex|gemini|\/project\//.test(path);
  return sections.flatMap((section) =>
    Object.entries(section ?? {}).map(([name, entry]) => {
      const start = entry.command.path
        ? [entry.command.path, ...entry.command.args]
        : [entry.command, entry.args ?? []].flat();
      const [command, ...args] = start.map(expand);
      const own = Object.entries(entry.env ?? {}).map(([key, value]) => [key, expand(value)]);
      const passed = (entry.env_vars ?? []).map((key) => [key, variables[key]]);
      const env = { PATH: hasPath ? bin : '/nonexistent', ...Object.fromEntries([...own, ...passed]) };
      return { name, command, args, env, cwd: project };
    }),
  );
}
