import { isObject, type Json } from '../json.js';
import { isFlat, readingOrder } from './fields.js';
import { MAX_OUTLINE_DEPTH, MAX_OUTLINE_MEMBERS } from './limits.js';
import type { FieldEdit, Row } from './model.js';
import { keyName } from './names.js';
import { linesOf, type TextComparer } from './text.js';

/** A string this short is quoted on its key's row. A longer one is prose, and gets rows of its own. */
const SHORT_STRING = 72;
const CONTEXT_ROWS = 2;

export function rowsOf({ before, after }: FieldEdit, comparer: TextComparer): Row[] {
  if (typeof before === 'string' && typeof after === 'string' && (isProse(before) || isProse(after))) {
    return comparer.rows(before, after, 'text');
  }
  if (before !== undefined && after !== undefined && isFlat(before) && isFlat(after)) {
    return comparer.rows(flatJson(before), flatJson(after), 'json');
  }
  const rows: Row[] = [];
  if (before !== undefined) outline(rows, '-', 0, undefined, before);
  if (after !== undefined) outline(rows, '+', 0, undefined, after);
  return rows;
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

function outline(rows: Row[], sign: Row['sign'], depth: number, key: string | undefined, value: Json): void {
  const members = depth < MAX_OUTLINE_DEPTH ? membersOf(value) : [];
  const prose = typeof value === 'string' && isProse(value);
  if (!prose && members.length === 0) {
    rows.push({ sign, depth, key, form: 'json', spans: [{ text: flatJson(value), changed: false }] });
    return;
  }
  if (key !== undefined) rows.push({ sign, depth, key, form: 'json', spans: [] });
  const inner = key === undefined ? depth : depth + 1;
  for (const text of prose ? linesOf(value) : []) {
    rows.push({ sign, depth: inner, form: 'text', spans: [{ text, changed: false }] });
  }
  for (const [name, child] of members) outline(rows, sign, inner, name, child);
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

function isProse(text: string): boolean {
  return text.length > SHORT_STRING || text.includes('\n');
}

function flatJson(value: Json): string {
  if (!Array.isArray(value)) return JSON.stringify(value);
  return `[${value.map((child) => JSON.stringify(child)).join(', ')}]`;
}
