// Edits JSON text in place. The parser's own `modify` lays out whole lines again, and drops comments with a key.
import { getNodeValue, parseTree, type Node } from 'jsonc-parser';
import { isObject, type Json, type JsonObject } from '../../snapshot/json.js';

/** A string, or else a comment, with the line end and indent that close it. */
const STRING_OR_COMMENT = /"(?:[^"\\]|\\.)*"|(\/\/.*\s*|\/\*[^]*?\*\/\s*)/g;
const COMMENT_OR_COMMA = /\/\/.*|\/\*[^]*?\*\/|,/g;

/** `text` is one value. Whatever `value` shares with it stays as it was written. */
export function rewriteJson(text: string, value: Json): string {
  const node = treeOf(text);
  if (JSON.stringify(getNodeValue(node)) === JSON.stringify(value)) return text;
  if (node.type === 'array' && Array.isArray(value)) return rewriteArray(text, value);
  if (node.type === 'object' && isObject(value)) return rewriteObject(text, value);
  return commentsIn(text) + format(value);
}

/** Wrapping changes only the front of a list. */
function rewriteArray(text: string, values: Json[]): string {
  const old = getNodeValue(treeOf(text)) as Json[];
  let shared = 0;
  while (shared < Math.min(old.length, values.length) && old.at(-1 - shared) === values.at(-1 - shared))
    shared++;
  const added = values.slice(0, values.length - shared).map(format);
  let result = insert(text, 0, added);
  for (let left = old.length - shared; left > 0; left--) result = remove(result, added.length);
  return result;
}

function rewriteObject(text: string, value: JsonObject): string {
  let result = text;
  let tree = treeOf(text);
  const edit = (edited: string): void => {
    if (edited !== result) [result, tree] = [edited, treeOf(edited)];
  };
  let previous = -1;
  for (const [key, wanted] of Object.entries(value)) {
    if (wanted === undefined) continue;
    const index = keysOf(tree).indexOf(key);
    const old = tree.children?.[index]?.children?.[1];
    if (old)
      edit(
        result.slice(0, old.offset) +
          rewriteJson(result.slice(old.offset, endOf(old)), wanted) +
          result.slice(endOf(old)),
      );
    else edit(insert(result, previous + 1, [`${JSON.stringify(key)}: ${format(wanted)}`]));
    previous = old ? index : previous + 1;
  }
  for (const key of keysOf(tree).filter((old) => !Object.hasOwn(value, old) || value[old] === undefined))
    edit(remove(result, keysOf(tree).indexOf(key)));
  return result;
}

function insert(text: string, index: number, members: string[]): string {
  if (members.length === 0) return text;
  const children = treeOf(text).children ?? [];
  const separator = `,${spacingOf(text, children)}`;
  const [next, last] = [children[index], children.at(-1)];
  const joined = members.join(separator);
  if (next) return text.slice(0, next.offset) + joined + separator + text.slice(next.offset);
  if (last) return text.slice(0, endOf(last)) + separator + joined + text.slice(endOf(last));
  return text.slice(0, 1) + joined + text.slice(1);
}

/** The inverse of `insert`. */
function remove(text: string, index: number): string {
  const children = treeOf(text).children ?? [];
  const [before, member, next] = [children[index - 1], children[index] as Node, children[index + 1]];
  const cut = (start: number, end: number): string =>
    text.slice(0, start) + commentsIn(text.slice(start, end)) + text.slice(end);
  if (next) return cut(member.offset, next.offset);
  const gap = text.slice(before ? endOf(before) : 1, member.offset);
  if (before && !gap.includes('/')) return cut(endOf(before), endOf(member));
  const withoutComma = (part: string): string =>
    part.replace(COMMENT_OR_COMMA, (found) => (found === ',' ? '' : found));
  const rest = text.slice(endOf(member));
  return (
    text.slice(0, member.offset - gap.length) +
    withoutComma(gap) +
    commentsIn(text.slice(member.offset, endOf(member))) +
    (before ? rest : withoutComma(rest))
  );
}

/** The line end and indent before the members, or what stands between two on one line. */
function spacingOf(text: string, children: Node[]): string {
  const last = children.at(-1);
  const lead = last ? text.slice(0, last.offset) : '';
  const space = lead.slice(lead.trimEnd().length);
  return /(?:\r\n|\n|\r)[ \t]*$/.exec(space)?.[0] ?? (children.length > 1 ? space : ' ');
}

function commentsIn(text: string): string {
  return [...text.matchAll(STRING_OR_COMMENT)].map(([, comment = '']) => comment).join('');
}

function format(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(format).join(', ')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(
    ([key, child]) => `${JSON.stringify(key)}: ${format(child ?? null)}`,
  );
  return members.length > 0 ? `{ ${members.join(', ')} }` : '{}';
}

function keysOf(object: Node): string[] {
  return (object.children ?? []).map((property) => property.children?.[0]?.value as string);
}

function treeOf(text: string): Node {
  return parseTree(text) as Node;
}

function endOf(node: Node): number {
  return node.offset + node.length;
}
