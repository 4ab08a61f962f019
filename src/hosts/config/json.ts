// JSON with comments and trailing commas.
import { findNodeAtLocation, parseTree, printParseErrorCode, visit, type Node } from 'jsonc-parser';
import { UsageError } from '../../trust/errors.js';
import { MAX_CONFIG_DEPTH, MAX_REPEATED_KEYS } from '../limits.js';
import type { ConfigFormat } from './format.js';
import { rewriteJson } from './json-edit.js';

export const JSON_FORMAT: ConfigFormat = {
  parse(text) {
    const top: unknown[] = [];
    const open: { container: object; key: string }[] = [{ container: top, key: '' }];
    const repeated: string[][] = [];
    const add = (value: unknown): void => {
      const { container, key } = open.at(-1) as (typeof open)[number];
      if (Array.isArray(container)) container.push(value);
      // Assignment would take `__proto__` for the prototype, and so hide a server of that name.
      else
        Object.defineProperty(container, key, {
          value,
          enumerable: true,
          writable: true,
          configurable: true,
        });
    };
    const begin = (container: object): void => {
      if (open.length > MAX_CONFIG_DEPTH)
        throw new UsageError(
          `It nests deeper than ${MAX_CONFIG_DEPTH} levels. Check that it is a config file.`,
        );
      add(container);
      open.push({ container, key: '' });
    };
    visit(
      text,
      {
        onObjectBegin: () => begin({}),
        onArrayBegin: () => begin([]),
        onObjectEnd: () => void open.pop(),
        onArrayEnd: () => void open.pop(),
        onLiteralValue: add,
        onObjectProperty(key) {
          const current = open.at(-1) as (typeof open)[number];
          current.key = key;
          if (Object.hasOwn(current.container, key)) repeated.push(open.slice(1).map((level) => level.key));
          if (repeated.length > MAX_REPEATED_KEYS)
            throw new UsageError(`It repeats more than ${MAX_REPEATED_KEYS} keys. Keep one of each.`);
        },
        onError(code, _offset, _length, line, column) {
          const cause = printParseErrorCode(code)
            .replace(/\B[A-Z]/g, ' $&')
            .toLowerCase();
          throw new UsageError(
            `It is not valid JSON: ${cause} at line ${line + 1}, column ${column + 1}. Correct it.`,
          );
        },
      },
      { allowTrailingComma: true, allowEmptyContent: true },
    );
    return { value: top.length > 0 ? top[0] : {}, repeated };
  },

  replace(text, replacements) {
    const root = parseTree(text) as Node;
    const edits = replacements
      .map(({ path, value }) => ({ node: findNodeAtLocation(root, [...path]) as Node, value }))
      .sort((a, b) => a.node.offset - b.node.offset);
    let result = '';
    let copied = 0;
    for (const { node, value } of edits) {
      result += text.slice(copied, node.offset);
      copied = node.offset + node.length;
      result += rewriteJson(text.slice(node.offset, copied), value);
    }
    return result + text.slice(copied);
  },
};
