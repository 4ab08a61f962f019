// How a time is written, always in UTC.
import { DAY_MS, HOUR_MS, MINUTE_MS } from './units.js';

/** A number is in milliseconds, and a string is an ISO time. */
export type Instant = Date | number | string;

const ROUGH_UNITS = [
  ['day', DAY_MS],
  ['hour', HOUR_MS],
  ['minute', MINUTE_MS],
] as const;

let relative: Intl.RelativeTimeFormat | undefined;

/** `2030-01-31T17:05:09.000Z` */
export function isoTime(time: Instant): string {
  return new Date(time).toISOString();
}

/** `2030-01-31T17:05:09Z` */
export function isoSecond(time: Instant): string {
  return isoTime(time).replace(/\.\d+/, '');
}

/** `2030-01-31` */
export function isoDay(time: Instant): string {
  return isoTime(time).slice(0, 10);
}

/** `2030-01-31 17:05:09`, which a spreadsheet takes for a time. Its heading must name the zone. */
export function cellTimeText(time: Instant): string {
  return isoTime(time).slice(0, 19).replace('T', ' ');
}

/** `2030-01-31 17:05 UTC` */
export function timeText(time: Instant): string {
  return `${cellTimeText(time).slice(0, 16)} UTC`;
}

/** `3 days ago`, or `in 2 hours` */
export function relativeTimeText(time: Instant, now: number): string {
  const distance = new Date(time).getTime() - now;
  const [unit, length] = ROUGH_UNITS.find(([, least]) => Math.abs(distance) >= least) ?? [];
  if (!unit) return distance > 0 ? 'in a moment' : 'just now';
  // Made on first use, because it loads locale data that most commands do not need.
  relative ??= new Intl.RelativeTimeFormat('en');
  return relative.format(Math.round(distance / length), unit);
}
