import { isObject, type Json } from '../json.js';
import { isFlat, readingOrder } from './fields.js';
import { MAX_OUTLINE_DEPTH, MAX_OUTLINE_MEMBERS, MAX_ROWS } from './limits.js';
import type { FieldEdit, Row } from './model.js';
import { keyName } from './names.js';
import { linesOf, TextComparer } from './text.js';

/** A string this short is quoted on its key's row. A longer one is prose, and gets rows of its own. */
const SHORT_STRING = 72;
const CONTEXT_ROWS = 2;

/** Lays out the edits of one diff, within its limit of rows. */
export class RowWriter {
  readonly #comparer = new TextComparer();
  #room = MAX_ROWS;

  rowsOf({ before, after }: FieldEdit): Row[] {
    if (before !== undefined && after !== undefined && isFlat(before) && isFlat(after)) {
      const rows =
        typeof before === 'string' &&
        typeof after === 'string' &&
        (this.#isProse(before) || this.#isProse(after))
          ? this.#comparer.rows(before, after, 'text')
          : this.#comparer.rows(flatJson(before), flatJson(after), 'json');
      this.#room -= rows.length;
      return rows;
    }
    const rows: Row[] = [];
    if (before !== undefined) this.#outline(rows, { sign: '-', depth: 0 }, before);
    if (after !== undefined) this.#outline(rows, { sign: '+', depth: 0 }, after);
    return rows;
  }

  #outline(rows: Row[], { sign, depth, key }: Pick<Row, 'sign' | 'depth' | 'key'>, value: Json): void {
    const members = depth < MAX_OUTLINE_DEPTH && this.#room > 0 ? membersOf(value) : [];
    const lines = typeof value === 'string' && this.#isProse(value) ? linesOf(value) : [];
    this.#room -= 1 + lines.length;
    if (members.length + lines.length === 0) {
      rows.push({ sign, depth, key, form: 'json', spans: [{ text: flatJson(value), changed: false }] });
      return;
    }
    if (key !== undefined) rows.push({ sign, depth, key, form: 'json', spans: [] });
    const inner = key === undefined ? depth : depth + 1;
    for (const text of lines)
      rows.push({ sign, depth: inner, form: 'text', spans: [{ text, changed: false }] });
    for (const [name, child] of members) this.#outline(rows, { sign, depth: inner, key: name }, child);
  }

  #isProse(text: string): boolean {
    return this.#room > 0 && (text.length > SHORT_STRING || text.includes('\n'));
  }
}

/** Rows cut into those to show and the stretches, far from any change, that may be folded away. */
export function foldRows(rows: Row[]): { folded: boolean; rows: Row[] }[] {
  const parts: { folded: boolean; rows: Row[] }[] = [];
  rows.forEach((row, index) => {
    const near = rows.slice(Math.max(0, index - CONTEXT_ROWS), index + CONTEXT_ROWS + 1);
    const folded = near.every(({ sign }) => sign === ' ');
    const last = parts.at(-1);
    if (last?.folded === folded) last.rows.push(row);
    else parts.push({ folded, rows: [row] });
  });
  return parts;
}

/** A row's spans, each with the element that marks it. A row that changed whole needs no marks beside its sign. */
export function markedSpans({ sign, spans }: Row): { text: string; mark: 'ins' | 'del' | undefined }[] {
  const mark = spans.every(({ changed }) => changed) ? undefined : sign === '-' ? 'del' : 'ins';
  return spans.map(({ text, changed }) => ({ text, mark: changed ? mark : undefined }));
}

function membersOf(value: Json): [string, Json][] {
  if (Array.isArray(value)) {
    if (isFlat(value) || value.length > MAX_OUTLINE_MEMBERS) return [];
    return value.map((child, index) => [`[${index}]`, child]);
  }
  if (!isObject(value)) return [];
  const keys = Object.keys(value);
  if (keys.length > MAX_OUTLINE_MEMBERS) return [];
  return readingOrder(keys).map((key) => [keyName(key), value[key] ?? null]);
}

function flatJson(value: Json): string {
  if (!Array.isArray(value)) return JSON.stringify(value);
  return `[${value.map((child) => JSON.stringify(child)).join(', ')}]`;
}
