// What may be shown of an entry.
import { isObject, type Json } from '../snapshot/json.js';
import { findSecrets, isSecretName, secretValuesOf } from '../snapshot/secrets.js';
import { splitCommand } from './config/command-line.js';
import { TYPE_KEYS, URL_KEYS, type ConfigEntry } from './config/entry.js';

const MASK = '***';
const WITH_DEFAULT = /\$\{(\w+):-([^{}]+)\}/g;
const ONLY_A_REFERENCE = /^(?:(?:Bearer|Basic|Token) )?(?:\$\{(?:\w+:)?\w[\w.-]*\}|\$[A-Z_][A-Z\d_]*)$/;
const NAMES_VARIABLES = ['env_vars', 'env_http_headers', 'bearer_token_env_var'];
/** The values of these options of the proxy are names of variables. */
const TAKES_VARIABLE = /^--(?:url|header|bearer|oauth-client-secret)-env$/;

export function maskWords(words: readonly string[], entry: ConfigEntry): string[] {
  const known = [...secretValuesOf(process.env), ...secretValuesOf(entry.env)];
  return words.map((word, index) => {
    const previous = words[index - 1] ?? '';
    if (TAKES_VARIABLE.test(previous) && /^[\w-]+(?:=\w+)?$/.test(word)) return word;
    const masked = findSecrets(word, previous, known).reduceRight(
      (text, { start, end }) => text.slice(0, start) + MASK + text.slice(end),
      word,
    );
    const fallsBackOnSecret = findSecrets(word.replace(WITH_DEFAULT, '$2'), previous, known).length > 0;
    return masked.replace(WITH_DEFAULT, (whole, name: string) =>
      fallsBackOnSecret || isSecretName(name) ? `\${${name}:-${MASK}}` : whole,
    );
  });
}

/** For people to read. It is not meant for a shell. */
export function showWords(words: readonly string[], entry: ConfigEntry): string {
  return maskWords(words, entry)
    .map((word) => (/^[^\s"]+$/.test(word) ? word : JSON.stringify(word)))
    .join(' ');
}

/** One field of an entry. Whatever is not known to be harmless is masked. */
export function maskField(key: string, value: Json | undefined, entry: ConfigEntry): Json | undefined {
  if ([...TYPE_KEYS, ...NAMES_VARIABLES].includes(key)) return value;
  if (isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, child]) => [
        name,
        maskField(key === 'command' ? name : '', child, entry),
      ]),
    );
  }
  if (key === 'command' && typeof value === 'string') return maskWords(splitCommand(value), entry).join(' ');
  if (['command', 'args'].includes(key) && Array.isArray(value)) return maskWords(value as string[], entry);
  if (['path', ...URL_KEYS].includes(key) && typeof value === 'string')
    return maskWords([value], entry).join();
  return value === undefined || (typeof value === 'string' && ONLY_A_REFERENCE.test(value)) ? value : MASK;
}
