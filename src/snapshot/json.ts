import canonicalize from 'canonicalize';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** RFC 8785. Throws on what that cannot hold: lone surrogates and infinite numbers. */
export function canonical(value: unknown): string {
  return canonicalize(value) as string;
}

/** Whether containers nest deeper than `limit`. Safe on any depth, so it runs before the recursive functions. */
export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return limit === 0 || Object.values(value).some((child) => nestsDeeperThan(child, limit - 1));
}

/** A copy with `change` applied to every string value. Keys are left alone. */
export function mapStrings(value: Json, change: (text: string) => string): Json {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((child) => mapStrings(child, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [
      key,
      child === undefined ? child : mapStrings(child, change),
    ]),
  );
}

export function without(object: JsonObject, ...keys: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** Plain data that shares nothing with `value`. */
export function copyJson<T extends Json>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/**
 * Deep equality, which runs before every dispatch and is several times as fast as Node's own.
 * `known` is plain JSON, and bounds the recursion. A false "different" only costs time.
 */
export function sameJson(known: Json | undefined, other: unknown): boolean {
  if (typeof known !== 'object' || known === null) return known === other;
  if (typeof other !== 'object' || other === null) return false;
  if (Array.isArray(known)) {
    if (!Array.isArray(other) || known.length !== other.length) return false;
    for (let index = 0; index < known.length; index++)
      if (!sameJson(known[index], other[index])) return false;
    return true;
  }
  if (Array.isArray(other)) return false;
  const keys = Object.keys(known);
  let index = 0;
  for (const key in other) {
    if (key !== keys[index++] || !sameJson(known[key], (other as JsonObject)[key])) return false;
  }
  return index === keys.length;
}
