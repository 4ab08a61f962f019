// The editors and agents whose config files toolvouch knows, and where each keeps them.
import { homedir } from 'node:os';
import { posix, win32 } from 'node:path';

export type HostId =
  'claude-desktop' | 'claude-code' | 'cursor' | 'vscode' | 'windsurf' | 'codex' | 'gemini' | 'zed' | 'other';

export interface Host {
  id: HostId;
  title: string;
  /** Started from a shell, so that it has the user's PATH. */
  terminal: boolean;
  /** The references that it expands. The first group, or else the second, is what they name. */
  variables?: RegExp;
  /** The key and value with which it switches an entry off. Other hosts ignore them, and start the server. */
  off?: [string, boolean];
  /** A `*` stands for the start of a name. */
  projectFiles: string[];
  /** Personal files that keep their name wherever they are copied. */
  fileNames?: string[];
  /** A `*` segment stands for any folder. */
  personalFiles(folders: Folders): string[][];
}

export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  environment: Record<string, string | undefined>;
}

interface Folders extends Machine {
  /** Where desktop applications keep their settings. */
  applications: string;
  xdg: string;
}

const BRACED = /\$\{([^{}]{1,1024})\}/g;
const EDITOR =
  /\$\{((?:env|input|file|config|command|workspaceFolder):[^{}]{1,1024}|workspaceFolder(?:Basename)?|userHome|pathSeparator|\/)\}/g;

export const HOSTS: readonly Host[] = [
  {
    id: 'claude-desktop',
    title: 'Claude Desktop',
    terminal: false,
    projectFiles: [],
    fileNames: ['claude_desktop_config.json'],
    personalFiles: ({ applications, platform, home }) =>
      [
        [applications],
        // The Store package sees a private copy of the roaming folder.
        ...(platform === 'win32'
          ? [[home, 'AppData', 'Local', 'Packages', '*', 'LocalCache', 'Roaming']]
          : []),
      ].map((folder) => [...folder, 'Claude', 'claude_desktop_config.json']),
  },
  {
    id: 'claude-code',
    title: 'Claude Code',
    terminal: true,
    variables: BRACED,
    projectFiles: ['.mcp.json'],
    fileNames: ['.claude.json'],
    personalFiles: ({ home, environment }) => [
      [setting(environment.CLAUDE_CONFIG_DIR) ?? home, '.claude.json'],
    ],
  },
  {
    id: 'cursor',
    title: 'Cursor',
    terminal: false,
    variables: EDITOR,
    projectFiles: ['.cursor/mcp.json'],
    personalFiles: ({ home }) => [[home, '.cursor', 'mcp.json']],
  },
  {
    id: 'vscode',
    title: 'VS Code',
    terminal: false,
    variables: EDITOR,
    projectFiles: [
      '.vscode/mcp.json',
      '.vscode/settings.json',
      '.devcontainer/devcontainer.json',
      '.devcontainer/*/devcontainer.json',
      '.devcontainer.json',
      '*.code-workspace',
    ],
    personalFiles: ({ applications }) =>
      ['Code', 'Code - Insiders'].flatMap((edition) => [
        [applications, edition, 'User', 'mcp.json'],
        [applications, edition, 'User', 'settings.json'],
        [applications, edition, 'User', 'profiles', '*', 'mcp.json'],
      ]),
  },
  {
    id: 'windsurf',
    title: 'Windsurf',
    terminal: false,
    variables: EDITOR,
    off: ['disabled', true],
    projectFiles: [],
    fileNames: ['mcp_config.json'],
    personalFiles: ({ home, xdg, applications, platform }) =>
      [
        [home, '.codeium', 'windsurf'],
        [home, '.codeium'],
        [platform === 'win32' ? applications : xdg, 'devin'],
        [home, '.config', 'devin'],
      ].map((folder) => [...folder, 'mcp_config.json']),
  },
  {
    id: 'codex',
    title: 'Codex',
    terminal: true,
    off: ['enabled', false],
    projectFiles: ['.codex/config.toml'],
    personalFiles: ({ home, environment: { CODEX_HOME } }) => [
      [...(CODEX_HOME ? [CODEX_HOME] : [home, '.codex']), 'config.toml'],
    ],
  },
  {
    id: 'gemini',
    title: 'Gemini CLI',
    terminal: true,
    variables: /\$\{([^{}]{1,1024})\}|\$([A-Za-z_]\w*)/g,
    projectFiles: ['.gemini/settings.json'],
    personalFiles: ({ home, environment }) => [
      [setting(environment.GEMINI_CLI_HOME) ?? home, '.gemini', 'settings.json'],
    ],
  },
  {
    id: 'zed',
    title: 'Zed',
    terminal: false,
    off: ['enabled', false],
    projectFiles: ['.zed/settings.json'],
    personalFiles: ({ platform, applications, xdg, home }) => {
      if (platform === 'win32') return [[applications, 'Zed', 'settings.json']];
      return [[...(platform === 'darwin' ? [home, '.config'] : [xdg]), 'zed', 'settings.json']];
    },
  },
];

/** For a file whose name and place belong to no host. */
export const OTHER_HOST: Host = {
  id: 'other',
  title: 'other',
  terminal: false,
  variables: BRACED,
  projectFiles: [],
  personalFiles: () => [],
};

export function hostWith(id: HostId): Host {
  return HOSTS.find((host) => host.id === id) ?? OTHER_HOST;
}

export function thisMachine(): Machine {
  return { platform: process.platform, home: homedir(), environment: process.env };
}

export function personalPatterns(host: Host, machine: Machine): string[] {
  const { platform, home, environment } = machine;
  const path = platform === 'win32' ? win32 : posix;
  const xdg = setting(environment.XDG_CONFIG_HOME) ?? path.join(home, '.config');
  const byPlatform: Partial<Record<NodeJS.Platform, string>> = {
    win32: setting(environment.APPDATA) ?? path.join(home, 'AppData', 'Roaming'),
    darwin: path.join(home, 'Library', 'Application Support'),
  };
  const folders = { ...machine, xdg, applications: byPlatform[platform] ?? xdg };
  return [...new Set(host.personalFiles(folders).map((segments) => path.join(...segments)))];
}

function setting(value: string | undefined): string | undefined {
  return value === '' ? undefined : value;
}
