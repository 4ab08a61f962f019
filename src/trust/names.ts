import { UsageError } from './errors.js';

/** A server's name. */
export const NAME = /^[A-Za-z0-9][\w.-]{0,127}$/;
/** The name of an organisation, an approver or a requester. */
export const PERSON = /^[A-Za-z0-9][\w.@+-]{0,127}$/;
/** A server's name in which `*` stands for any run of characters. */
export const PATTERN = /^[\w.*-]{1,128}$/;

export function isServerName(name: unknown): boolean {
  return typeof name === 'string' && NAME.test(name);
}

export function checkServerName(name: string): string {
  if (isServerName(name)) return name;
  throw new UsageError(
    "A server's name has up to 128 letters, digits, dots, dashes and underscores, and starts with a letter or digit. Use one such as `github`.",
  );
}

export function matchesPattern(pattern: string, server: string): boolean {
  const [head = '', ...middle] = pattern.split('*');
  const tail = middle.pop();
  if (tail === undefined) return server === head;
  if (!server.startsWith(head)) return false;
  let at = head.length;
  for (const part of middle) {
    const found = server.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return server.slice(at).endsWith(tail);
}
