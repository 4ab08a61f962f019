import { sql, type Expression, type SqlBool } from 'kysely';
import type { Page } from '../../client/api/types.js';
import { Failure } from '../failure.js';

/** `rows` was read with a limit of one more than `limit`, which shows whether a page follows. */
export function pageOf<Row, Item>(
  rows: Row[],
  limit: number,
  cursorOf: (row: Row) => string | number,
  itemOf: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(itemOf),
    next: last === undefined ? null : String(cursorOf(last)),
  };
}

export function numericCursor(cursor: string): number {
  if (/^-?\d{1,15}$/.test(cursor)) return Number(cursor);
  throw new Failure(
    400,
    'malformed',
    'The cursor is not from this listing. Pass the "next" of its last page.',
  );
}

/** Whether any of the columns contains `search`, in any case. Wildcards in it are plain characters. */
export function containing(search: string, ...columns: string[]): Expression<SqlBool> {
  const pattern = `%${search.toLowerCase().replace(/[!%_]/g, '!$&')}%`;
  const worthReading = columns.filter((column) => column !== 'digest' || mayBeInDigest(search));
  const tests = worthReading.map((column) => {
    // It is stored in lower case.
    const text = column === 'search_text' ? sql.ref(column) : sql`lower(${sql.ref(column)})`;
    return sql`${text} like ${pattern} escape '!'`;
  });
  return sql`(${sql.join(tests, sql` or `)})`;
}

export function mayBeInDigest(search: string): boolean {
  return /^[0-9a-fsh:]*$/.test(search.toLowerCase());
}
