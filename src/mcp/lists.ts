import { isObject, type Json, type JsonObject } from '../snapshot/json.js';
import { MAX_ITEMS, MAX_NAME_LENGTH, MAX_SNAPSHOT_BYTES } from '../snapshot/limits.js';
import { liveItem, type LiveItem } from '../snapshot/live.js';
import { ConnectionError } from './connection.js';
import { ServerError } from './exchange.js';
import type { Ask } from './inquiry.js';
import { MAX_CURSOR_LENGTH, MAX_PAGES } from './limits.js';
import { ERROR, objectAt } from './protocol.js';
import { Repeat } from './repeat.js';

export const LISTS = {
  tool: { method: 'tools/list', field: 'tools', nameField: 'name', capability: 'tools' },
  prompt: { method: 'prompts/list', field: 'prompts', nameField: 'name', capability: 'prompts' },
  resource: { method: 'resources/list', field: 'resources', nameField: 'uri', capability: 'resources' },
  resourceTemplate: {
    method: 'resources/templates/list',
    field: 'resourceTemplates',
    nameField: 'uriTemplate',
    capability: 'resources',
  },
  skill: {
    method: 'skills/list',
    field: 'skills',
    nameField: 'uri',
    capability: 'io.modelcontextprotocol/skills',
  },
  event: {
    method: 'events/list',
    field: 'events',
    nameField: 'name',
    capability: 'io.modelcontextprotocol/events',
  },
} as const;

export type ListKind = keyof typeof LISTS;
export const LIST_KINDS = Object.keys(LISTS) as ListKind[];
export const NO_ITEMS: readonly LiveItem[] = [];

/** Tools are always asked for, and so is every list of a server whose capabilities are not known. */
export function offers(capabilities: JsonObject | undefined, kind: ListKind): boolean {
  if (kind === 'tool' || capabilities === undefined) return true;
  const { capability } = LISTS[kind];
  return Boolean(capabilities[capability] ?? objectAt(capabilities, 'extensions')[capability]);
}

export function isName(value: unknown): value is string {
  return typeof value === 'string' && value !== '' && value.length <= MAX_NAME_LENGTH && value.isWellFormed();
}

export function entriesToItems(kind: ListKind, entries: Json): LiveItem[] {
  const { method, nameField } = LISTS[kind];
  // Go writes an empty list as null.
  if (entries === null) return [];
  if (!Array.isArray(entries)) throw invalid(`The answer to ${method} holds no list.`);
  if (entries.length > MAX_ITEMS)
    throw invalid(`The answer to ${method} has more than ${MAX_ITEMS} entries.`);
  return entries.flatMap((entry) => {
    const name = isObject(entry) ? entry[nameField] : undefined;
    if (isName(name)) return [liveItem(kind, name, entry)];
    if (kind === 'resource') return [];
    throw invalid(`The answer to ${method} has an entry without a usable ${nameField}.`);
  });
}

/** Reads every page of one list. While the list is unchanged, it returns the very same array. */
export class Lister {
  private pages: Repeat<LiveItem[]>[] = [];
  private last: { pages: LiveItem[][]; items: readonly LiveItem[] } = { pages: [], items: NO_ITEMS };

  constructor(private readonly kind: ListKind) {}

  async list(ask: Ask): Promise<readonly LiveItem[]> {
    const { method, field } = LISTS[this.kind];
    const pages: LiveItem[][] = [];
    const cursors: string[] = [];
    const earlier = this.pages;
    this.pages = [];
    const size = { items: 0, bytes: 0 };
    for (;;) {
      let result: JsonObject;
      try {
        result = await ask(method, pages.length === 0 ? undefined : { cursor: cursors.at(-1) });
      } catch (error) {
        // Real servers answer this to a list that they advertise.
        if (error instanceof ServerError && error.code === ERROR.methodNotFound && pages.length === 0)
          return NO_ITEMS;
        throw error;
      }
      const entries = result[field] === undefined ? false : result[field];
      const repeat = earlier[pages.length] ?? new Repeat<LiveItem[]>();
      this.pages.push(repeat);
      const page = repeat.read(result, entries, () => entriesToItems(this.kind, entries));
      const cursor = result.nextCursor ?? undefined;
      // Some servers write "" for "no more", and then answer that cursor with the first page again.
      if (cursors.at(-1) === '' && (isSamePage(page, pages[0]) || (cursor === '' && page.length === 0)))
        break;
      pages.push(page);
      if (page !== this.last.pages[pages.length - 1] || pages.length > 1 || cursor !== undefined)
        checkSize(method, page, size);
      if (cursor === undefined) break;
      if (
        typeof cursor !== 'string' ||
        cursor.length > MAX_CURSOR_LENGTH ||
        cursors.includes(cursor) ||
        pages.length >= MAX_PAGES
      ) {
        throw invalid(`The pages of ${method} do not end.`);
      }
      cursors.push(cursor);
    }
    if (
      pages.length !== this.last.pages.length ||
      pages.some((page, index) => page !== this.last.pages[index])
    ) {
      this.last = { pages, items: pages.flat() };
    }
    return this.last.items;
  }
}

function isSamePage(page: LiveItem[], other: LiveItem[] = []): boolean {
  return (
    page.length > 0 &&
    page.length === other.length &&
    page.every((item, index) => item.deliverable === other[index]?.deliverable)
  );
}

function checkSize(method: string, page: LiveItem[], size: { items: number; bytes: number }): void {
  size.items += page.length;
  for (const item of page) size.bytes += item.deliverable.length;
  if (size.items > MAX_ITEMS || size.bytes > MAX_SNAPSHOT_BYTES) {
    throw invalid(
      `The answer to ${method} is past the limit of ${MAX_ITEMS} entries or ${MAX_SNAPSHOT_BYTES / 2 ** 20} MiB.`,
    );
  }
}

function invalid(message: string): ConnectionError {
  return new ConnectionError('invalid', message);
}
