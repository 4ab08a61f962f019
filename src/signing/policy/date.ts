import * as z from 'zod/mini';
import { UsageError } from '../../trust/errors.js';

const unambiguous = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

/** As an ISO time in UTC. Other spellings are refused: 01/02/2030 is two different days. */
export function parseDate(text: string, what: string): string {
  if (unambiguous.safeParse(text).success) return new Date(text).toISOString();
  throw new UsageError(
    `${what} must be a date such as 2030-01-31, or a time with its zone such as 2030-01-31T17:00:00Z.`,
  );
}
