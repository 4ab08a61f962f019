import { isObject, type Json, type JsonObject } from '../json.js';
import { MAX_PATH_LENGTH } from './limits.js';
import type { FieldEdit, Path } from './model.js';

const READ_FIRST = ['name', 'title', 'description', 'type'];

/** An object's keys in the order in which people read them. */
export function readingOrder(keys: Iterable<string>): string[] {
  const rest = new Set(keys);
  return [...READ_FIRST.filter((key) => rest.delete(key)), ...rest];
}

/** A server may name a property `__proto__` or `constructor`. */
export function member(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function isFlat(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.every((child) => typeof child !== 'object' || child === null);
  return !isObject(value);
}

/** The smallest fields in which two documents differ, or the largest when there are more than `maxEdits`. */
export function compareFields(before: JsonObject, after: JsonObject, maxEdits: number): FieldEdit[] {
  const edits: FieldEdit[] = [];

  function compare(path: Path, room: number, old: Json | undefined, now: Json | undefined): void {
    if (old === now || edits.length > maxEdits) return;
    const children = pairChildren(old, now);
    if (children?.every(([step]) => String(step).length < room)) {
      for (const [step, a, b] of children) compare([...path, step], room - String(step).length - 1, a, b);
    } else if (!same(old, now)) {
      edits.push({ path, before: old, after: now });
    }
  }

  compare([], MAX_PATH_LENGTH, before, after);
  if (edits.length <= maxEdits) return edits;
  return Object.keys({ ...before, ...after })
    .map((key) => ({ path: [key], before: before[key], after: after[key] }))
    .filter((edit) => !same(edit.before, edit.after));
}

type Children = [step: string | number, before: Json | undefined, after: Json | undefined][];

function pairChildren(before: Json | undefined, after: Json | undefined): Children | undefined {
  if (isObject(before) && isObject(after)) {
    const keys = readingOrder([...Object.keys(after), ...Object.keys(before)]);
    return keys.map((key) => [key, member(before, key), member(after, key)]);
  }
  if (!Array.isArray(before) || !Array.isArray(after) || (isFlat(before) && isFlat(after))) return undefined;
  // Leaving out the common end keeps one insertion from reading as an edit of all that follows it.
  let [oldEnd, newEnd] = [before.length, after.length];
  while (oldEnd !== newEnd && oldEnd > 0 && newEnd > 0 && same(before[oldEnd - 1], after[newEnd - 1])) {
    oldEnd--;
    newEnd--;
  }
  return Array.from({ length: Math.max(oldEnd, newEnd) }, (_, index) => [
    index,
    index < oldEnd ? before[index] : undefined,
    index < newEnd ? after[index] : undefined,
  ]);
}

function same(a: Json | undefined, b: Json | undefined): boolean {
  return a !== undefined && b !== undefined && JSON.stringify(a) === JSON.stringify(b);
}
