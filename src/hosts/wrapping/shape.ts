// Puts other words or fields into an entry, in the form that the entry already has.
import { isObject, without, type JsonObject } from '../../snapshot/json.js';
import type { ConfigEntry } from '../config/entry.js';

export function withWords({ raw, path }: ConfigEntry, words: readonly string[]): JsonObject {
  const [first = '', ...args] = words;
  if (isObject(raw.command))
    return { ...without(raw, 'args'), command: { ...raw.command, path: first, args } };
  if (Array.isArray(raw.command)) return { ...raw, command: [...words], ...('args' in raw && { args: [] }) };
  // Zed requires the key.
  if (args.length === 0 && path[0] !== 'context_servers') return { ...without(raw, 'args'), command: first };
  return 'args' in raw
    ? { ...raw, command: first, args }
    : inPlaceOf(raw, ['command'], { command: first, args });
}

/** `fields` stand where the first of `keys` stood. A field that is already there keeps its place. */
export function inPlaceOf(raw: JsonObject, keys: readonly string[], fields: JsonObject): JsonObject {
  const pairs = Object.entries(raw);
  const at = pairs.findIndex(([key]) => keys.includes(key));
  const kept = (part: typeof pairs): JsonObject => without(Object.fromEntries(part), ...keys);
  const staying = Object.keys(kept(pairs));
  return { ...kept(pairs.slice(0, at)), ...without(fields, ...staying), ...kept(pairs.slice(at)), ...fields };
}
