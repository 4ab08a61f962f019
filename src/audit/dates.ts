// Dates as people type them. `Date.parse` guesses at the order of day and month, and at the time zone.
import { isoDay } from '../time/text.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../time/units.js';
import { UsageError } from '../trust/errors.js';
import { MAX_DATE_LENGTH } from './limits.js';

/** In milliseconds, with both ends included: a day runs to its last millisecond. */
export interface Period {
  start: number;
  end: number;
}

type Day = [year: number, month: number, day: number];

const UNITS: Record<string, number> = { h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const ZONE =
  / ?(?:(?<![a-y])(?:z|utc|gmt)|(?:utc|gmt|(?<=:\d\d(?:\.\d+)? ?|m ?| ))([+-])(\d\d?)(?::?([0-5]\d))?)$/;
const CLOCK = /(?:^|(?<=\d)t| at | )(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?(?: ?([ap])m)?| ?([ap])m)$/;
// In a URL's query, an unescaped + arrives as a space. After an ISO time it can have been nothing else.
const ISO_WITHOUT_PLUS = /^(\d{4}-\d\d-\d\dT[\d:.]+) (\d\d(?::?\d\d)?)$/i;
const OFFSET_WITHOUT_PLUS =
  /(?:(?::\d\d(?:\.\d+)?|\d ?[ap]m|utc|gmt) +(?:\d\d?|\d{4}(?<!19\d\d|2\d{3})|\d\d?:\d\d)|\S {2}(?:0\d|1[0-4]):(?:00|30|45))$/i;

/** In UTC, unless the text names an offset. */
export function parsePeriod(typed: string, now: Date): Period {
  const fail = (fault: string): UsageError =>
    new UsageError(`The date ${JSON.stringify(typed.slice(0, MAX_DATE_LENGTH))} ${fault}.`);
  if (typed.length > MAX_DATE_LENGTH) throw fail('is too long');
  const restored = typed.trim().replace(ISO_WITHOUT_PLUS, '$1+$2');
  if (OFFSET_WITHOUT_PLUS.test(restored))
    throw fail('seems to end in an offset without its sign. In a URL, write + as %2B');
  let text = restored
    .toLowerCase()
    .replace(/[\s,]+/g, ' ')
    .trim()
    .replace(/([ap])\.m\.?/, '$1m');

  const ago = /^(?:now|(\d{1,4}) ?(h|d|w|hours?|days?|weeks?)(?: ago)?)$/.exec(text);
  if (ago) return instant(now.getTime() - Number(ago[1] ?? 0) * (UNITS[ago[2]?.[0] ?? ''] ?? 0));

  const zone = ZONE.exec(text);
  const offset =
    (zone?.[1] === '-' ? -1 : 1) * (Number(zone?.[2] ?? 0) * HOUR_MS + Number(zone?.[3] ?? 0) * MINUTE_MS);
  if (Math.abs(offset) > 14 * HOUR_MS) throw fail('has an offset that no time zone has');
  text = text.slice(0, zone?.index);
  if (/\d(?::\d\d| ?[ap]m) (?![ap]m$)[a-z][a-z/_]+$/.test(text)) {
    throw fail(
      'is ambiguous: a time zone’s name can stand for several offsets. Write UTC, or an offset such as +01:00',
    );
  }

  const clock = CLOCK.exec(text);
  const days = namedDaysOf(text.slice(0, clock?.index), now.getTime() + offset, fail);
  if (!clock) return { start: days.start - offset, end: days.end - offset };
  const time = timeOfDay(clock);
  if (time === undefined || days.end - days.start >= DAY_MS)
    throw fail('needs one day and a real time of day');
  return instant(days.start + time - offset);
}

/** A weekday that disagrees with its date shows that one of them was mistyped. */
function namedDaysOf(text: string, now: number, fail: (fault: string) => UsageError): Period {
  const [, word, rest = ''] = /^([a-z]{3,})\.? (.*)$/.exec(text) ?? [];
  const named = word && WEEKDAYS.find((weekday) => weekday.toLowerCase().startsWith(word));
  if (!named) return daysOf(text, now, fail);
  const days = daysOf(rest, now, fail);
  if (days.end - days.start >= DAY_MS) throw fail('is unclear: a weekday needs one day');
  const date = new Date(days.start);
  const real = WEEKDAYS[date.getUTCDay()] as string;
  if (real === named) return days;
  throw fail(`is ambiguous: ${isoDay(date)} is a ${real}. Correct the weekday or the date`);
}

function daysOf(text: string, now: number, fail: (fault: string) => UsageError): Period {
  const back = ['today', 'yesterday'].indexOf(text);
  if (back >= 0) return dayFrom((Math.floor(now / DAY_MS) - back) * DAY_MS);
  // Only beside a month's name is "3rd" surely a day.
  const hasMonthName = text.split(/[ ./-]+/).some((word) => monthNamed(word) > 0);
  const words = (hasMonthName ? text.replace(/(?<=\d)(?:st|nd|rd|th)(?: of)?\b/, '') : text)
    .replace(/^(\d{4})(\d\d)(\d\d)$/, '$1 $2 $3')
    .split(/[ ./-]+/);
  const yearAt = words.findIndex((word) => /^(?:19[7-9]\d|[2-8]\d{3})$/.test(word));
  const year = Number(words[yearAt]);
  const rest = words.filter((_, at) => at !== yearAt);
  const quarter = rest.length === 1 ? /^q([1-4])$/.exec(rest.join()) : null;
  const parts = rest.map((word) => (/^\d\d?$/.test(word) ? Number(word) : monthNamed(word)));
  const named = rest.filter((word) => monthNamed(word) > 0);
  if (
    !quarter &&
    (parts.some((part) => !(part > 0)) || named.length > 1 || parts.length > (yearAt < 0 ? 3 : 2))
  ) {
    throw fail(
      'is not one that toolvouch reads. Write one such as 2027-03-03, 3 March 2027 or 2027-03-03 14:30 +01:00',
    );
  }
  if (yearAt < 0) throw fail('is ambiguous without its year. Write the year with four digits');
  const [first, second] = parts;
  if (quarter) return months(year, 3 * Number(quarter[1]) - 2, 3);
  if (first === undefined) return months(year, 1, 12);
  if (second === undefined && first <= 12) return months(year, first, 1);

  const monthFirst: Day = [year, first, second ?? 0];
  const dayFirst: Day = [year, second ?? 0, first];
  let readings = yearAt === 0 || first === second ? [monthFirst] : [dayFirst, monthFirst];
  if (named.length > 0) readings = [named[0] === rest[0] ? monthFirst : dayFirst];
  const [start, other] = readings.flatMap((day) => startOf(day) ?? []);
  if (start === undefined) throw fail('is not in the calendar');
  if (other === undefined) return dayFrom(start);
  const [one, two] = [start, other].map(isoDay);
  throw fail(`is ambiguous: day or month first? Write ${one} or ${two}, with the year first`);
}

/** From one. Zero if the word is no month. */
function monthNamed(word: string): number {
  return word.length < 3 ? 0 : MONTHS.findIndex((month) => month.startsWith(word)) + 1;
}

function startOf([year, month, day]: Day): number | undefined {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : undefined;
}

function timeOfDay(clock: RegExpExecArray): number | undefined {
  const [hours = 0, minutes = 0, seconds = 0] = [1, 2, 3].map((group) => Number(clock[group] ?? 0));
  const half = clock[5] ?? clock[6];
  if ((half ? hours < 1 || hours > 12 : hours > 23) || minutes > 59 || seconds > 59) return undefined;
  const hour = half ? (hours % 12) + (half === 'p' ? 12 : 0) : hours;
  return (
    hour * HOUR_MS +
    minutes * MINUTE_MS +
    seconds * SECOND_MS +
    Number((clock[4] ?? '').padEnd(3, '0').slice(0, 3))
  );
}

function months(year: number, first: number, count: number): Period {
  return { start: Date.UTC(year, first - 1), end: Date.UTC(year, first - 1 + count) - 1 };
}

function dayFrom(start: number): Period {
  return { start, end: start + DAY_MS - 1 };
}

function instant(time: number): Period {
  return { start: time, end: time };
}
