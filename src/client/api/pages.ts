import { MAX_PAGES } from './limits.js';
import { RegistryError } from './registry-error.js';
import type { Page } from './types.js';

export async function everyItem<T>(read: (cursor: string | undefined) => Promise<Page<T>>): Promise<T[]> {
  const items: T[] = [];
  for (let cursor: string | undefined, count = 0; count < MAX_PAGES; count++) {
    const page = await read(cursor);
    for (const item of page.items) items.push(item);
    if (page.next === null) return items;
    if (page.next === cursor) break;
    cursor = page.next;
  }
  throw new RegistryError(0, 'malformed', "The registry's listing does not end. Narrow the search.");
}
