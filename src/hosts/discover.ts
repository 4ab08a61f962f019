// Finds config files, and tells whose each one is.
import { accessSync, constants, existsSync, readdirSync, statSync, type Dirent } from 'node:fs';
import { basename, dirname, join, parse, resolve, sep } from 'node:path';
import { messageOf, UsageError } from '../trust/errors.js';
import { HOSTS, hostWith, OTHER_HOST, personalPatterns, type Host, type Machine } from './hosts.js';
import { MAX_SEARCHED_FOLDERS, MAX_SPELLINGS } from './limits.js';

export interface Place {
  path: string;
  host: Host;
  /** The project that the file belongs to. A personal file has none. */
  project: string | undefined;
}

/** The named files and the projects in the named folders. With none named, this user's files and the current project's. */
export function findConfigs(named: readonly string[], machine: Machine): Place[] {
  const cwd = process.cwd();
  const personal = HOSTS.flatMap((host) =>
    personalPatterns(host, machine)
      .flatMap(expandPattern)
      .map((path): Place => ({ path, host, project: undefined })),
  );
  const paths =
    named.length > 0
      ? named
          .map((name) => resolve(cwd, name))
          .flatMap((path) => (isFolder(path) ? filesBelow(path) : [path]))
      : [...personal.map(({ path }) => path).filter(isPresent), ...currentProjectFiles(cwd, machine.home)];
  return [...new Set(paths)].map((path) => personal.find((place) => place.path === path) ?? placeOf(path));
}

function placeOf(path: string): Place {
  const spelling = path.split(sep).join('/').toLowerCase();
  for (const host of HOSTS) {
    if (host.fileNames?.includes(basename(spelling))) return { path, host, project: undefined };
    for (const steps of host.projectFiles.map((file) => file.split('/'))) {
      const names = spelling.split('/').slice(-steps.length);
      if (steps.every((step, index) => fits(names[index] ?? '', step)))
        return { path, host, project: resolve(path, ...steps.map(() => '..')) };
    }
  }
  return { path, host: spelling.endsWith('.toml') ? hostWith('codex') : OTHER_HOST, project: dirname(path) };
}

/** What a path names on any system: on macOS and Windows letter case is free, and on Windows so is the separator. */
export function filesLike(from: string, path: string): string[] {
  const exact = resolve(from, path);
  const loose = resolve(from, path.replaceAll('\\', '/'));
  const { root } = parse(loose);
  const limited = (paths: string[]): string[] => {
    if (paths.length <= MAX_SPELLINGS) return paths;
    throw new UsageError('Too many folders on its way differ only in letter case. Keep one of each.');
  };
  const step = (folders: string[], name: string): string[] =>
    limited(folders).flatMap((folder) =>
      [
        name,
        ...namesIn(folder).filter((other) => other !== name && other.toLowerCase() === name.toLowerCase()),
      ]
        .map((found) => join(folder, found))
        .filter(isPresent),
    );
  return [...new Set([exact, ...loose.slice(root.length).split(sep).reduce(step, [root])])].filter(isPresent);
}

/** None, unless it is a folder that may be listed. */
export function namesIn(folder: string): string[] {
  return isFolder(folder) && canList(folder) ? list(folder).map(({ name }) => name) : [];
}

function currentProjectFiles(cwd: string, home: string): string[] {
  // A home folder under git holds every project, and much else.
  for (let folder = cwd; folder !== home && folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return filesBelow(folder);
  }
  return filesIn(cwd, list(cwd));
}

function filesBelow(root: string): string[] {
  const folders = [root];
  const files: string[] = [];
  for (const folder of folders) {
    // A folder that may not be entered is passed on, to be reported as a file that cannot be read.
    if (!canList(folder)) {
      files.push(folder);
      continue;
    }
    const children = list(folder);
    files.push(...filesIn(folder, children));
    for (const child of children) {
      if (child.isDirectory() && child.name !== '.git' && child.name !== 'node_modules')
        folders.push(join(folder, child.name));
    }
    if (folders.length > MAX_SEARCHED_FOLDERS)
      throw new UsageError(`${root} holds more than ${MAX_SEARCHED_FOLDERS} folders. Name the config files.`);
  }
  return files;
}

/** In any letter case, because `.MCP.json` passes unseen on Linux and is read on macOS and Windows. */
function filesIn(folder: string, children: Dirent[]): string[] {
  const find = ([step = '', ...rest]: string[], within: string, listing: Dirent[]): string[] => {
    const found = listing.filter(({ name }) => fits(name, step)).map(({ name }) => join(within, name));
    return rest.length > 0
      ? found.filter(isFolder).flatMap((inner) => find(rest, inner, list(inner)))
      : found;
  };
  return HOSTS.flatMap(({ projectFiles }) => projectFiles).flatMap((file) =>
    find(file.split('/'), folder, children),
  );
}

function fits(name: string, step: string): boolean {
  return step.startsWith('*') ? name.toLowerCase().endsWith(step.slice(1)) : name.toLowerCase() === step;
}

function expandPattern(pattern: string): string[] {
  const [above = '', below] = pattern.split(`${sep}*${sep}`);
  if (below === undefined) return [pattern];
  return isFolder(above) ? list(above).map(({ name }) => join(above, name, below)) : [];
}

function list(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    throw new UsageError(
      `Cannot search ${folder}: ${messageOf(error)}. Check its permissions, or name the config files.`,
    );
  }
}

function canList(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** A file that may not be looked at counts as present, so that it is reported. */
function isPresent(path: string): boolean {
  try {
    return Boolean(statSync(path));
  } catch (error) {
    return !['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}
