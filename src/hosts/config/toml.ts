import { parse as parseForPatch, patch } from '@decimalturn/toml-patch';
import { parse, TomlError } from 'smol-toml';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { UsageError } from '../../trust/errors.js';
import { MAX_CONFIG_DEPTH } from '../limits.js';
import type { ConfigFormat } from './format.js';

const STRING_OR_COMMENT =
  /"""(?:[^\\]|\\[^])*?"{3,5}|'''[^]*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(#[^\r\n]*)/g;

export const TOML_FORMAT: ConfigFormat = {
  parse(text) {
    try {
      const value = parse(text, { integersAsBigInt: 'asNeeded', maxDepth: MAX_CONFIG_DEPTH });
      return { value: structuredClone(value), repeated: [] };
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      const cause = error.message
        .split('\n', 1)
        .join()
        .replace(/^Invalid TOML document: /, '');
      throw new UsageError(
        `It is not valid TOML: ${cause} at line ${error.line}, column ${error.column}. Correct it.`,
      );
    }
  },

  replace(text, replacements) {
    const document = parseForPatch(text) as JsonObject;
    for (const { path, value } of replacements)
      assign(
        path.reduce((table, key) => table[key] as JsonObject, document),
        value,
      );
    return withCommentsOf(text, patch(text, document, { trailingComma: false, bracketSpacing: false }));
  },
};

function assign(table: JsonObject, value: JsonObject): void {
  for (const key of Object.keys(table)) if (!Object.hasOwn(value, key)) Reflect.deleteProperty(table, key);
  for (const [key, child] of Object.entries(value)) {
    const old = table[key];
    if (isObject(old) && isObject(child)) assign(old, child);
    else table[key] = child;
  }
}

/** The patch drops the comments of a key that it removes. Each goes back below the header of its table. */
function withCommentsOf(before: string, after: string): string {
  const kept = new Map<string, number>();
  for (const { text } of commentsIn(after)) kept.set(text, (kept.get(text) ?? 0) + 1);
  const lost = commentsIn(before).filter(({ text }) => {
    const left = kept.get(text) ?? 0;
    kept.set(text, left - 1);
    return left <= 0;
  });
  const lineEnd = before.includes('\r\n') ? '\r\n' : '\n';
  return lost.reduceRight((result, { text, at }) => {
    const headers = before.slice(0, at).match(/^[ \t]*\[.*\r?\n/gm) ?? [];
    const header = headers.findLast((line) => result.includes(line));
    const place = header === undefined ? 0 : result.indexOf(header) + header.length;
    return result.slice(0, place) + text + lineEnd + result.slice(place);
  }, after);
}

function commentsIn(text: string): { text: string; at: number }[] {
  return [...text.matchAll(STRING_OR_COMMENT)].flatMap(({ 1: comment, index }) =>
    comment === undefined ? [] : [{ text: comment.trimEnd(), at: index }],
  );
}
