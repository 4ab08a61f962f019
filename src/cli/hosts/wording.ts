// How config files, their entries and their problems read.
import { sep } from 'node:path';
import type { Problem } from '../../hosts/config/config.js';
import type { ConfigEntry } from '../../hosts/config/entry.js';
import type { Place } from '../../hosts/discover.js';
import { thisMachine } from '../../hosts/hosts.js';
import { showWords } from '../../hosts/masking.js';
import { optionValue } from '../../hosts/wrapping/invocation.js';
import type { Route } from '../../hosts/wrapping/route.js';
import { revealLine } from '../../snapshot/hidden.js';
import { EXIT } from '../exit.js';
import { notify } from '../output.js';

/** From the current folder or the home folder, where that is shorter. */
export function pathOf({ path }: Place): string {
  const [here, home] = [process.cwd() + sep, thisMachine().home + sep];
  if (path.startsWith(here) && here.length > home.length) return revealLine(path.slice(here.length));
  if (path.startsWith(home)) return revealLine(`~${sep}${path.slice(home.length)}`);
  return revealLine(path.startsWith(here) ? path.slice(here.length) : path);
}

export function labelOf({ name, path }: ConfigEntry): string {
  return revealLine(path[0] === 'projects' ? `${name} (in ${path[1] ?? ''})` : name);
}

/** The server's own command or URL, masked, whether or not the proxy is in front of it. */
export function launchText(entry: ConfigEntry, route: Route | undefined): string {
  if (!route) return showWords(entry.url === undefined ? entry.words : [entry.url], entry);
  const variable = optionValue(route.options, '--url-env') ?? '';
  const url = optionValue(route.options, '--url') ?? route.env[variable] ?? `$${variable}`;
  return showWords(route.words.length > 0 ? route.words : [url], entry);
}

export function problemText({ place, name, message }: Problem): string {
  return `${pathOf(place)}${name === undefined ? '' : `, entry "${revealLine(name)}"`}: ${revealLine(message)}`;
}

export function reportProblems(problems: readonly Problem[]): void {
  for (const problem of problems) notify(`toolvouch: ${problemText(problem)}`);
  if (problems.length > 0) process.exitCode = EXIT.usage;
}
