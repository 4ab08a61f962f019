// Where in a config file the servers are.
import { basename } from 'node:path';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { UsageError } from '../../trust/errors.js';
import type { Place } from '../discover.js';
import { URL_KEYS } from './entry.js';
import { checkSpelling } from './fields.js';

const JSON_KEYS = ['mcpServers', 'servers', 'context_servers', 'mcp.servers'];
const TOML_KEYS = ['mcp_servers'];
/** VS Code's settings, workspace files and dev containers. */
const SETTINGS = [['settings'], ['customizations', 'vscode', 'settings']];
const NESTED = [[], ['customizations', 'vscode'], ...SETTINGS].map((parent) => [...parent, 'mcp']);

/** Every host's key is read in every file: hosts import each other's files, and people paste the wrong one. */
export function sectionsOf({ host, path }: Place, root: JsonObject): string[][] {
  const keys = host.id === 'codex' ? TOML_KEYS : JSON_KEYS;
  const projects = isObject(root.projects) ? Object.keys(root.projects) : [];
  const within = (parent: string[], known: string[]): string[][] => {
    const object = valueAt(root, parent);
    if (!isObject(object)) return [];
    checkSpelling(object, known);
    return known.filter((key) => (object[key] ?? null) !== null).map((key) => [...parent, key]);
  };
  const sections = [
    ...within([], keys),
    ...NESTED.flatMap((parent) => within(parent, ['servers'])),
    ...SETTINGS.flatMap((parent) => within(parent, ['mcp.servers'])),
    ...projects.flatMap((project) => within(['projects', project], ['mcpServers'])),
  ];
  if (sections.length > 0) return sections;
  // A plugin's .mcp.json has its entries at the top.
  const isEntry = (value: unknown): boolean =>
    isObject(value) && ['command', ...URL_KEYS].some((key) => key in value);
  const isForServers = /mcp/i.test(basename(path)) && !/\.code-workspace$/i.test(path);
  if (isForServers && Object.values(root).some(isEntry)) return [[]];
  const unknown = Object.keys(root).filter((key) => !['$schema', 'inputs', ...keys].includes(key));
  if (unknown.length === 0 || (host.id !== 'other' && !isForServers)) return [];
  throw new UsageError(
    'It has no key "mcpServers", "servers" or "context_servers". Check that it is a config file.',
  );
}

/** A key may be repeated only where it has nothing to do with servers. */
export function checkUnambiguous(sections: readonly string[][], repeated: readonly string[][]): void {
  const possible = [
    ...sections,
    ...JSON_KEYS.map((key) => [key]),
    ...NESTED,
    ...SETTINGS.map((parent) => [...parent, 'mcp.servers']),
  ];
  const twice = repeated.find((keys) =>
    possible.some((section) => section.every((key, depth) => depth >= keys.length || keys[depth] === key)),
  );
  if (twice)
    throw new UsageError(
      `It has the key "${twice.join('.')}" twice, and hosts differ in which they use. Keep one.`,
    );
}

/** Gemini CLI can also start one server from a bare command line. */
export function unnamedServerKey(root: JsonObject): string | undefined {
  return ['mcp.serverCommand', 'mcpServerCommand'].find((key) => valueAt(root, key.split('.')));
}

export function objectAt(root: JsonObject, path: readonly string[]): JsonObject {
  const value = valueAt(root, path);
  if (isObject(value)) return value;
  throw new UsageError(`"${path.join('.')}" must map names to servers. Correct it.`);
}

function valueAt(root: JsonObject, path: readonly string[]): unknown {
  return path.reduce<unknown>((value, key) => (isObject(value) ? value[key] : undefined), root);
}
