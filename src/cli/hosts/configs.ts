// What the commands on config files share: their arguments, and how they report what cannot be read.
import { resolve, sep } from 'node:path';
import type { Command } from 'commander';
import { readConfig, type Config, type Problem } from '../../hosts/config/config.js';
import type { Entry } from '../../hosts/config/entry.js';
import { findConfigs, type Place } from '../../hosts/discover.js';
import { thisMachine } from '../../hosts/hosts.js';
import { showWords } from '../../hosts/masking.js';
import { optionValue, type Names } from '../../hosts/wrapping/invocation.js';
import type { Route } from '../../hosts/wrapping/route.js';
import { revealLine } from '../../snapshot/hidden.js';
import { UsageError } from '../../trust/errors.js';
import { checkServerName } from '../../trust/names.js';
import { EXIT } from '../exit.js';
import { notify } from '../output.js';

export function addFiles(command: Command): Command {
  return command.argument(
    '[file...]',
    "config files, or folders to search (default: your editors' files and this project's)",
  );
}

export function readConfigs(named: readonly string[]): Config[] {
  const paths = named.map((name) => resolve(name));
  return findConfigs(named, thisMachine())
    .map(readConfig)
    .map((config) => {
      // Hosts do leave empty files about, but one that a person names is more likely a copy that failed.
      const { place, text, problems } = config;
      if (!paths.includes(place.path) || text.trim() !== '' || problems.length > 0) return config;
      return {
        ...config,
        problems: [{ place, name: undefined, message: 'It is empty. Check that it is the right file.' }],
      };
    });
}

export function namesOf(given: readonly string[] = []): Names {
  return new Map(
    given.map((text) => {
      const [, entry, server] = /^(.+)=([^=]*)$/s.exec(text) ?? [];
      if (entry === undefined || server === undefined)
        throw new UsageError('--name takes ENTRY=SERVER, such as gh=github.');
      return [entry, checkServerName(server)];
    }),
  );
}

/** From the current folder or the home folder, where that is shorter. */
export function pathOf({ path }: Place): string {
  const [here, home] = [process.cwd() + sep, thisMachine().home + sep];
  if (path.startsWith(here) && here.length > home.length) return revealLine(path.slice(here.length));
  if (path.startsWith(home)) return revealLine(`~${sep}${path.slice(home.length)}`);
  return revealLine(path.startsWith(here) ? path.slice(here.length) : path);
}

export function labelOf({ name, path }: Entry): string {
  return revealLine(path[0] === 'projects' ? `${name} (in ${path[1] ?? ''})` : name);
}

/** The server's own command or URL, masked, whether or not the proxy is in front of it. */
export function launchText(entry: Entry, route: Route | undefined): string {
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

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}
