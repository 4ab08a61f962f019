// Expands a config file's variables as its host would. Only checks and captures do so: files keep the references.
import { basename, sep } from 'node:path';
import type { ConfigEntry } from './config/entry.js';
import type { Host, Machine } from './hosts.js';

export function hasVariables(text: string, host: Host): boolean {
  return host.variables !== undefined && text.search(host.variables) >= 0;
}

/** `unset` gives what stands for a variable that has no value here. It gets the name of the one to set. */
export function expand(
  text: string,
  entry: ConfigEntry,
  machine: Machine,
  unset: (variable: string, startsText: boolean) => string,
): string {
  const { variables } = entry.place.host;
  if (!variables) return text;
  return text.replace(variables, (whole: string, braced: string | undefined) => {
    const [name = '', ...fallback] = (braced ?? whole.slice(1)).split(':-');
    const variable = environmentName(name);
    const value = builtIn(name, entry, machine) ?? machine.environment[variable];
    if (fallback.length > 0 && !value) return fallback.join(':-');
    return typeof value === 'string' ? value : unset(variable, text.startsWith(whole));
  });
}

function builtIn(
  name: string,
  { project = process.cwd() }: ConfigEntry,
  { home }: Machine,
): string | undefined {
  if (name === 'workspaceFolder' || name === 'CLAUDE_PROJECT_DIR') return project;
  if (name === 'workspaceFolderBasename') return basename(project);
  if (name === 'pathSeparator' || name === '/') return sep;
  return name === 'userHome' ? home : undefined;
}

/** What only the editor knows, such as `${input:api-key}`, is taken from a variable such as INPUT_API_KEY. */
function environmentName(name: string): string {
  if (name.startsWith('env:')) return name.slice('env:'.length);
  return name.includes(':') ? name.toUpperCase().replace(/\W+/g, '_') : name;
}
