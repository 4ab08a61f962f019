// Keys that a lenient reader takes for other keys, and that would so carry a value past a check.
import { without, type JsonObject } from '../../snapshot/json.js';

/** Go reads `Name` as `name`, and folds `ſ` and the Kelvin sign too. */
export function lookAlikeKeys(object: JsonObject, keys: readonly string[]): string[] {
  const fold = (key: string): string => key.toLowerCase().toUpperCase();
  return Object.keys(object).filter((key) =>
    keys.some((real) => real.length === key.length && real !== key && fold(real) === fold(key)),
  );
}

export function withoutLookAlikes(object: JsonObject, keys: readonly string[]): JsonObject {
  const lookAlikes = lookAlikeKeys(object, keys);
  return lookAlikes.length === 0 ? object : without(object, ...lookAlikes);
}
