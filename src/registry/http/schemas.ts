import { z } from 'zod';
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import { ENTRY_KINDS } from '../../client/api/types.js';
import { DIGEST_PATTERN, type Digest } from '../../snapshot/snapshot.js';
import { NAME } from '../../trust/names.js';
import { MAX_SEARCH_LENGTH } from '../limits.js';

export const server = z
  .string()
  .regex(NAME, 'must be up to 128 letters, digits and ._-, starting with a letter or digit');
export const digest = z
  .string()
  .regex(DIGEST_PATTERN, 'must be sha256: and 64 hex digits') as unknown as z.ZodType<Digest, Digest>;
export const time = z.iso.datetime();
export const kind = z.enum(ENTRY_KINDS);
export const hashes = z.array(z.string());
/** `trust` reads it. A schema here would be a second, looser copy of that check. */
export const signed = z.unknown();
export const storedEntry = z.object({ index: z.int(), kind, integratedTime: z.int(), entry: signed });

/** In a path or a query. */
export const wholeNumber = z.coerce.number().int().min(0).max(1e14);
export const limit = z.coerce.number().int().min(1).max(MAX_PAGE_ITEMS).optional();
const line = z
  .string()
  .max(MAX_SEARCH_LENGTH)
  .regex(/^\P{Cc}*$/u, 'must hold no control character');
export const pageQuery = z.object({ search: line.optional(), cursor: line.optional(), limit });

export function page<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}
