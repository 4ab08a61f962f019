// A config file and its entries. What cannot be read is reported, and is never taken for "no servers".
import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { readText } from '../../client/text-file.js';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { UsageError } from '../../trust/errors.js';
import type { Place } from '../discover.js';
import { MAX_CONFIG_BYTES, MAX_ENTRIES } from '../limits.js';
import { readEntry, type ConfigEntry } from './entry.js';
import type { ConfigFormat, Replacement } from './format.js';
import { JSON_FORMAT } from './json.js';
import { checkUnambiguous, objectAt, sectionsOf, unnamedServerKey } from './sections.js';
import { TOML_FORMAT } from './toml.js';

const BOM = '\uFEFF';

/** A file, or with a name one entry of it, that cannot be read or changed. */
export interface Problem {
  place: Place;
  name: string | undefined;
  message: string;
}

export interface Config {
  place: Place;
  /** With its BOM, if it has one. */
  text: string;
  entries: ConfigEntry[];
  problems: Problem[];
}

export function readConfig(place: Place): Config {
  const problems: Problem[] = [];
  const config = attempt(problems, place, undefined, () => parseConfig(place, readWithBom(place.path)));
  return config ?? { place, text: '', entries: [], problems };
}

export function parseConfig(place: Place, text: string): Config {
  const { value, repeated } = formatOf(place).parse(withoutBom(text));
  if (!isObject(value)) throw new UsageError('It must hold one object. Check that it is a config file.');
  const sections = sectionsOf(place, value);
  const paths = sections.flatMap((section) =>
    Object.keys(objectAt(value, section)).map((name) => [...section, name]),
  );
  if (paths.length > MAX_ENTRIES)
    throw new UsageError(`It holds more than ${MAX_ENTRIES} servers. Split it.`);
  checkUnambiguous(sections, repeated);
  const problems: Problem[] = [];
  const unnamed = unnamedServerKey(value);
  if (unnamed) {
    const message = `"${unnamed}" starts a server that cannot be guarded. Make it an entry of "mcpServers".`;
    problems.push({ place, name: undefined, message });
  }
  const entries = paths.flatMap((path) => {
    const name = path.at(-1) ?? '';
    return (
      attempt(problems, place, name, () =>
        readEntry(place, path, objectAt(value, path.slice(0, -1))[name]),
      ) ?? []
    );
  });
  return { place, text, entries, problems };
}

/** The new text is read back, so that a fault in an editing library cannot damage a file. */
export function withEntries({ place, text }: Config, replacements: readonly Replacement[]): string {
  if (replacements.length === 0) return text;
  const format = formatOf(place);
  const body = withoutBom(text);
  const expected = format.parse(body).value as JsonObject;
  for (const { path, value } of replacements)
    Object.defineProperty(objectAt(expected, path.slice(0, -1)), path.at(-1) ?? '', { value });
  try {
    const edited = format.replace(body, replacements);
    if (isDeepStrictEqual(format.parse(edited).value, expected))
      return text.slice(0, text.length - body.length) + edited;
  } catch {
    // The library's message may quote the file.
  }
  throw new UsageError(
    'Its layout cannot be kept, so it was left alone. Edit it by hand, as docs/hosts.md shows.',
  );
}

/** Notes bad input as a problem, so that the other files and entries are still served. */
export function attempt<T>(
  problems: Problem[],
  place: Place,
  name: string | undefined,
  action: () => T,
): T | undefined {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    problems.push({ place, name, message: error.message });
    return undefined;
  }
}

export function readWithBom(path: string): string {
  const text = readText(path, MAX_CONFIG_BYTES);
  return statSync(path).size > Buffer.byteLength(text) ? BOM + text : text;
}

function withoutBom(text: string): string {
  return text.startsWith(BOM) ? text.slice(BOM.length) : text;
}

function formatOf({ host }: Place): ConfigFormat {
  return host.id === 'codex' ? TOML_FORMAT : JSON_FORMAT;
}
