import * as z from 'zod/mini';
import { UsageError } from '../../trust/errors.js';
import { durationIn } from '../duration.js';

const unambiguous = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);
const DATE_FORMS = 'a date such as 2030-01-31, or a time with its zone such as 2030-01-31T17:00:00Z';

/** As an ISO time in UTC. Other spellings are refused: 01/02/2030 is two different days. */
export function parseDate(text: string, what: string, forms = DATE_FORMS): string {
  if (unambiguous.safeParse(text).success) return new Date(text).toISOString();
  throw new UsageError(`${what} must be ${forms}.`);
}

/** When a period that starts now ends. */
export function parseEnd(text: string, what: string, now: Date): string {
  const seconds = durationIn(text);
  if (seconds === undefined) return parseDate(text, what, `${DATE_FORMS}, or a duration such as 14d`);
  return new Date(now.getTime() + seconds * 1000).toISOString();
}
