// One server in a config file, in any of the hosts' spellings.
import { isObject, type Json, type JsonObject } from '../../snapshot/json.js';
import { MAX_LAUNCH_WORDS } from '../../snapshot/limits.js';
import { UsageError } from '../../trust/errors.js';
import type { Place } from '../discover.js';
import { MAX_ENTRY_FIELDS, MAX_ENTRY_LENGTH } from '../limits.js';
import { splitCommand } from './command-line.js';
import { checkSpelling, listAt, tableAt, textAt } from './fields.js';

export const URL_KEYS = ['url', 'httpUrl', 'serverUrl'];
export const TYPE_KEYS = ['type', 'transport'];
const KNOWN_KEYS = ['command', 'args', 'env', 'envFile', 'cwd', 'headers', ...URL_KEYS, ...TYPE_KEYS];
const LOCAL_TYPE = /^(?:stdio|local)$/i;

export interface ConfigEntry {
  place: Place;
  /** The keys that lead to it. The last is its name. */
  path: readonly string[];
  name: string;
  raw: JsonObject;
  /** The folder in which its host starts it, where that is known. */
  project: string | undefined;
  disabled: boolean;
  /** The command and its arguments, unexpanded. Empty for a URL, and for a server that an extension starts. */
  words: string[];
  url: string | undefined;
  env: Record<string, string>;
  envFile: string | undefined;
  cwd: string | undefined;
}

export function readEntry(place: Place, path: readonly string[], raw: Json | undefined): ConfigEntry {
  if (!isObject(raw)) throw new UsageError('It must be an object with a command or a URL. Correct it.');
  checkSize(raw);
  checkSpelling(raw, KNOWN_KEYS);
  const [offKey = '', offValue] = place.host.off ?? [];
  const entry = {
    place,
    path,
    name: path.at(-1) ?? '',
    raw,
    project: path[0] === 'projects' ? path[1] : place.project,
    disabled: offValue !== undefined && raw[offKey] === offValue,
    words: wordsOf(raw),
    url: urlOf(raw),
    env: { ...tableAt(raw, 'env'), ...(isObject(raw.command) && tableAt(raw.command, 'env')) },
    envFile: textAt(raw, 'envFile'),
    cwd: textAt(raw, 'cwd'),
  };
  checkTransport(entry);
  return entry;
}

function checkSize(raw: JsonObject): void {
  let fields = 0;
  const text = JSON.stringify(raw, (_key, value: unknown) => {
    if (isObject(value)) fields += Object.keys(value).length;
    return typeof value === 'bigint' ? String(value) : value;
  });
  if (text.length > MAX_ENTRY_LENGTH || fields > MAX_ENTRY_FIELDS)
    throw new UsageError(
      `It has more than ${MAX_ENTRY_LENGTH} characters or ${MAX_ENTRY_FIELDS} keys. Move the long part to a file.`,
    );
}

function wordsOf(raw: JsonObject): string[] {
  const { command } = raw;
  if (command === undefined || command === null) return [];
  const words = [...commandWords(raw, command), ...listAt(raw, 'args')];
  if (!words[0]) throw new UsageError('"command" is empty. Name the program, or remove the key.');
  if (words.length <= MAX_LAUNCH_WORDS) return words;
  throw new UsageError(`It has more than ${MAX_LAUNCH_WORDS} arguments. Move them to a file.`);
}

function commandWords(raw: JsonObject, command: Json): string[] {
  if (Array.isArray(command)) return listAt(raw, 'command');
  // Zed's earlier form.
  if (isObject(command)) return [textAt(command, 'path') ?? '', ...listAt(command, 'args')];
  return splitCommand(textAt(raw, 'command') ?? '');
}

function urlOf(raw: JsonObject): string | undefined {
  const urls = new Set(URL_KEYS.flatMap((key) => textAt(raw, key) ?? []));
  if (urls.size <= 1) return [...urls][0];
  throw new UsageError('It has two different URLs, and hosts differ in which they use. Keep one.');
}

/** A guarded command beside a URL would pass for guarded, while the host might take the URL. */
function checkTransport({ raw, words, url, disabled, path }: ConfigEntry): void {
  const types = TYPE_KEYS.flatMap((key) => textAt(raw, key) ?? []);
  const isLocal = words.length > 0;
  if (isLocal && url !== undefined)
    throw new UsageError('It has both a command and a URL, and hosts differ in which they use. Keep one.');
  if (!isLocal && url === undefined) {
    if (disabled || (path[0] === 'context_servers' && !('args' in raw || 'env' in raw))) return;
    throw new UsageError('It has neither a command nor a URL. Add one, or remove the entry.');
  }
  if (types.some((type) => LOCAL_TYPE.test(type) !== isLocal))
    throw new UsageError(
      `Its type does not go with a ${isLocal ? 'command' : 'URL'}. Correct or remove the type.`,
    );
}
