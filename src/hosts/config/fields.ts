// Typed reads of an entry's fields. An error names the field and never its value, which may be a secret.
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { UsageError } from '../../trust/errors.js';

export function textAt(object: JsonObject, key: string): string | undefined {
  const value = object[key] ?? undefined;
  if (value === undefined || typeof value === 'string') return value;
  throw new UsageError(`"${key}" must be a string. Put its value in quotes.`);
}

export function listAt(object: JsonObject, key: string): string[] {
  const value = object[key] ?? [];
  if (Array.isArray(value) && value.every((member) => typeof member === 'string')) return value;
  throw new UsageError(`"${key}" must be a list of strings. Put it in brackets, and each member in quotes.`);
}

/** Numbers and booleans read as text, and null as absent, as in VS Code. */
export function tableAt(object: JsonObject, key: string): Record<string, string> {
  const value = object[key] ?? {};
  const pairs = isObject(value) ? Object.entries(value).filter(([, member]) => member !== null) : undefined;
  if (!pairs || pairs.some(([, member]) => typeof member === 'object'))
    throw new UsageError(`"${key}" must map names to strings. Correct it.`);
  return Object.fromEntries(pairs.map(([name, member]) => [name, (member as string | number).toString()]));
}

/** Some hosts match keys in any case, so `Command` or `ENV` may be in force though it looks unknown. */
export function checkSpelling(object: JsonObject, known: readonly string[]): void {
  const plain = (key: string): string =>
    key
      .toUpperCase()
      .toLowerCase()
      .replace(/[-_\s]/g, '');
  for (const key of Object.keys(object).filter((found) => !known.includes(found))) {
    const meant = known.find((candidate) => plain(candidate) === plain(key));
    if (meant)
      throw new UsageError(`The key "${key}" is read by some hosts and not by others. Spell it "${meant}".`);
  }
}
