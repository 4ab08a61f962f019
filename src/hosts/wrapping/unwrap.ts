import { isDeepStrictEqual } from 'node:util';
import { without, type JsonObject } from '../../snapshot/json.js';
import { attempt, parseConfig, type Config } from '../config/config.js';
import type { ConfigEntry } from '../config/entry.js';
import type { Backups } from './backups.js';
import { rebuildRemote } from './rebuild-remote.js';
import { routeOf, wrappedRoute, type Route } from './route.js';
import { withWords } from './shape.js';
import { planChanges, wrapped, type Plan } from './wrap.js';

/**
 * A file that is as `wrap` left it goes back to its backup. In any other, each entry is changed in place:
 * to what a backup says that it was, or else to what its arguments say.
 */
export function planUnwrap(config: Config, backups: Backups): Plan {
  const { place } = config;
  const earlier = backups
    .all()
    .flatMap((text) => attempt([], place, undefined, () => parseConfig(place, text)) ?? []);
  const originals = earlier.flatMap(({ entries }) => entries);
  const restored = backups.before(config.text);
  const start = restored === undefined ? config : parseConfig(place, restored);
  const plan = planChanges(start, (entry) => {
    const route = wrappedRoute(entry);
    if (!route) return entry.raw;
    const known = originals.filter(({ path }) => isDeepStrictEqual(path, entry.path));
    const remembered = known.map((original) => reverted(entry, route, original)).find(Boolean);
    // What was wrapped by hand before is part of the file to which a backup returns.
    return remembered ?? (restored === undefined ? rebuilt(entry, route) : entry.raw);
  });
  if (plan.text === config.text) return plan;
  const after = new Map(
    parseConfig(place, plan.text).entries.map(({ path, raw }) => [JSON.stringify(path), raw]),
  );
  const changes = config.entries
    .map((entry) => ({ entry, value: after.get(JSON.stringify(entry.path)) ?? entry.raw }))
    .filter(({ entry, value }) => !isDeepStrictEqual(entry.raw, value));
  return { ...plan, config, changes };
}

/** Undefined unless every field that wrapping `original` changes is still as wrapping left it. */
function reverted(
  entry: ConfigEntry,
  { server, launcher = [] }: Route,
  original: ConfigEntry,
): JsonObject | undefined {
  const route = attempt([], entry.place, entry.name, () => routeOf(original, new Map()));
  if (!route || route.launcher) return undefined;
  const written = wrapped(original, { ...route, server }, launcher);
  const changed = Object.keys({ ...original.raw, ...written }).filter(
    (key) => !isDeepStrictEqual(original.raw[key], written[key]),
  );
  if (!changed.every((key) => isDeepStrictEqual(entry.raw[key], written[key]))) return undefined;
  const removedSince = Object.keys(original.raw).filter(
    (key) => !changed.includes(key) && !(key in entry.raw),
  );
  return { ...without(original.raw, ...removedSince), ...without(entry.raw, ...changed) };
}

function rebuilt(entry: ConfigEntry, route: Route): JsonObject {
  return route.words.length > 0 ? withWords(entry, route.words) : rebuildRemote(entry, route);
}
