import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { attempt, withEntries, type Config, type Problem } from '../config/config.js';
import { TYPE_KEYS, type ConfigEntry } from '../config/entry.js';
import type { Machine } from '../hosts.js';
import { formatInvocation, type Names } from './invocation.js';
import { launcherDoubt, launcherFor } from './launcher.js';
import { REMOTE_KEYS } from './remote.js';
import { routeOf, type Route } from './route.js';
import { inPlaceOf, withWords } from './shape.js';

export interface WrapChoices {
  names: Names;
  /** How personal files name toolvouch, where the default will not do. */
  command: string | undefined;
  machine: Machine;
}

/** What would be written to one file. */
export interface Plan {
  config: Config;
  text: string;
  changes: { entry: ConfigEntry; value: JsonObject }[];
  problems: Problem[];
}

export function planWrap(config: Config, choices: WrapChoices): Plan {
  return planChanges(config, (entry) => {
    const route = routeOf(entry, choices.names);
    if (!route) return entry.raw;
    const launcher = launcherOf(entry, route, choices);
    const server = choices.names.get(entry.name) ?? route.server;
    const isDone =
      isDeepStrictEqual(launcher, route.launcher) &&
      server === route.server &&
      launcherDoubt(launcher, entry, choices.machine) === undefined;
    return isDone ? entry.raw : wrapped(entry, { ...route, server }, launcher);
  });
}

export function planChanges(config: Config, valueOf: (entry: ConfigEntry) => JsonObject): Plan {
  const { place } = config;
  const problems = [...config.problems];
  const changes = config.entries.flatMap((entry) => {
    const value = attempt(problems, place, entry.name, () => valueOf(entry)) ?? entry.raw;
    return isDeepStrictEqual(value, entry.raw) ? [] : [{ entry, value }];
  });
  const replacements = changes.map(({ entry, value }) => ({ path: entry.path, value }));
  const text = attempt(problems, place, undefined, () => withEntries(config, replacements));
  return { config, text: text ?? config.text, changes: text === undefined ? [] : changes, problems };
}

/** A launcher that is sound stays. One that is not, such as a path that an upgrade removed, is replaced. */
export function launcherOf(
  entry: ConfigEntry,
  { launcher }: Route,
  { command, machine }: WrapChoices,
): string[] {
  const { place, env } = entry;
  if (command !== undefined && place.project === undefined) return [command];
  if (launcher && launcherDoubt(launcher, entry, machine) === undefined) return launcher;
  return launcherFor(
    place,
    Object.keys(env).some((name) => /^PATH$/i.test(name)),
    machine,
  );
}

export function wrapped(entry: ConfigEntry, route: Route, launcher: readonly string[]): JsonObject {
  const { raw } = entry;
  const words = [...launcher, ...formatInvocation(route)];
  if (entry.url === undefined) return withWords(entry, words);
  const added = Object.entries(route.env).filter(([name]) => !(name in entry.env));
  return inPlaceOf(raw, REMOTE_KEYS, {
    ...Object.fromEntries(TYPE_KEYS.filter((key) => key in raw).map((key) => [key, 'stdio'])),
    command: words[0],
    args: words.slice(1),
    ...(added.length > 0 && { env: { ...(isObject(raw.env) && raw.env), ...Object.fromEntries(added) } }),
    ...(route.passed.length > 0 && { env_vars: [...new Set(route.passed)] }),
  });
}
