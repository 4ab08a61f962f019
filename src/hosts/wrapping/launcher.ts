// The words before `proxy`: how a host finds toolvouch, and whether what it finds is toolvouch.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, win32 } from 'node:path';
import type { ConfigEntry } from '../config/entry.js';
import type { Place } from '../discover.js';
import type { Machine } from '../hosts.js';

export const PORTABLE = ['toolvouch'];
const PACKAGE = /^toolvouch(?:-client)?$/;
const PROGRAM = /^toolvouch(?:\.js|\.cmd|\.exe)?$/i;

/** The length of the launcher, if these words are meant to start the proxy. */
export function launcherLength(words: readonly string[]): number | undefined {
  const length = words.indexOf('proxy');
  if (length < 1) return undefined;
  const [first = '', ...rest] = withoutCmd(words.slice(0, length));
  const last = rest.at(-1) ?? first;
  if (/^npx(?:\.cmd)?$/i.test(win32.basename(first)))
    return rest.slice(0, -1).every((word) => /^(?:-y|--yes)$/.test(word)) &&
      PACKAGE.test(last.replace(/@.*/s, ''))
      ? length
      : undefined;
  const isDirect =
    rest.length === 0 || (rest.length === 1 && /^node(?:js|\.exe)?$/i.test(win32.basename(first)));
  return isDirect && PROGRAM.test(win32.basename(last)) ? length : undefined;
}

/** Why a launcher may start something else. A project's file comes from other people, so it may only name `toolvouch`. */
export function launcherDoubt(
  launcher: readonly string[],
  { place, raw, words: all }: ConfigEntry,
  machine: Machine,
): string | undefined {
  const words = withoutCmd(launcher);
  if (words !== launcher && all.some((word) => /[&|<>^%\r\n]/.test(word)))
    return 'It starts the proxy by `cmd /c`, which may take part of an argument for a second command.';
  if (place.project !== undefined && typeof raw.command === 'string' && /\s/.test(raw.command))
    return 'Its arguments are inside "command", which most hosts take for the path of a program in the project.';
  const [first = '', last = first] = [words[0], words.at(-1)];
  const paths = words.filter((word) => /[\\/$]/.test(word) || word.endsWith('.js'));
  if (place.project !== undefined && paths.length > 0)
    return "It starts the proxy by a path, and in a project's file that may be any program.";
  if (!paths.every((path) => isAbsolute(path) && existsSync(path)))
    return 'It starts the proxy by a path that is relative or no longer exists.';
  const isFetched = /^npx/i.test(win32.basename(first));
  if (isFetched && place.project !== undefined)
    return "It starts the proxy by `npx`, and the project's own packages and .npmrc decide what that runs.";
  if (isFetched)
    return /^[\w-]+@\d+\.\d+\.\d+$/.test(last)
      ? undefined
      : 'It starts the proxy by `npx` with no exact version.';
  if (words.length === 1 && paths.length === 0) return undefined;
  const isKnown = paths.includes(last) && (last === findOnPath('toolvouch', machine) || isInstalled(last));
  return isKnown ? undefined : 'It starts the proxy by a path that is not an installation of toolvouch.';
}

/** Whether the environment has a say in which program runs. */
export function isSearched(launcher: readonly string[]): boolean {
  return launcher.length !== 2 || !launcher.every((word) => isAbsolute(word));
}

/** Desktop editors may start with a PATH that has neither toolvouch nor Node, so their personal files get full paths. */
export function launcherFor(place: Place, setsPath: boolean, machine: Machine): string[] {
  if (place.project !== undefined) return PORTABLE;
  const isFound = machine.platform !== 'win32' && findOnPath('toolvouch', machine) !== undefined;
  return place.host.terminal && isFound && !setsPath
    ? PORTABLE
    : [nodePath(machine), realpathSync(process.argv[1] ?? '')];
}

/** Leaves out the folders that a package manager adds for one command or one shell. */
export function findOnPath(program: string, { environment, platform }: Machine): string | undefined {
  return (environment.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !/node_modules[\\/]\.bin|fnm_multishells/.test(folder))
    .flatMap((folder) =>
      (platform === 'win32' ? ['.exe', '.cmd'] : ['']).map((end) => join(folder, program + end)),
    )
    .find((path) => existsSync(path));
}

/** The link on PATH outlives an upgrade, which the file behind it may not. */
function nodePath(machine: Machine): string {
  const link = findOnPath('node', machine);
  return link !== undefined && realpathSync(link) === realpathSync(process.execPath)
    ? link
    : process.execPath;
}

function isInstalled(script: string): boolean {
  try {
    const manifest = readFileSync(join(dirname(realpathSync(script)), '..', 'package.json'), 'utf8');
    return PACKAGE.test((JSON.parse(manifest) as { name: string }).name);
  } catch {
    return false;
  }
}

function withoutCmd(words: readonly string[]): readonly string[] {
  return words[0] === 'cmd' && words[1] === '/c' ? words.slice(2) : words;
}
