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
