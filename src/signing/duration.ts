import { DAY_SECONDS } from '../time/units.js';
import { UsageError } from '../trust/errors.js';
import { MAX_DURATION_SECONDS } from '../trust/limits.js';

// Months are left out, and a lone "M" is refused: people write it for both months and minutes.
const UNITS = [
  { seconds: 365 * DAY_SECONDS, spelling: /^(y|years?)$/i },
  { seconds: 7 * DAY_SECONDS, spelling: /^(w|weeks?)$/i },
  { seconds: DAY_SECONDS, spelling: /^(d|days?)$/i, symbol: 'd' },
  { seconds: 3600, spelling: /^(h|hours?)$/i, symbol: 'h' },
  { seconds: 60, spelling: /^(m|[Mm]in(ute)?s?)$/, symbol: 'm' },
  { seconds: 1, spelling: /^(s|sec(ond)?s?)$/i, symbol: 's' },
];

/** In seconds. Undefined if the text is no duration, or one out of range. */
export function durationIn(text: string): number | undefined {
  const [, count, unit = ''] = /^(\d{1,10})\s*([a-z]+)$/i.exec(text.trim()) ?? [];
  const seconds = Number(count) * (UNITS.find(({ spelling }) => spelling.test(unit))?.seconds ?? NaN);
  return seconds >= 1 && seconds <= MAX_DURATION_SECONDS ? seconds : undefined;
}

/** In seconds. `what` names the option or field for the error. */
export function parseDuration(text: string, what: string): number {
  const seconds = durationIn(text);
  if (seconds !== undefined) return seconds;
  throw new UsageError(
    `${what} must be a whole number and a unit (s, m, h, d, w or y), such as 30s or 90d, from one second to ten years.`,
  );
}

export function formatDuration(seconds: number): string {
  const unit = UNITS.find((candidate) => candidate.symbol && seconds % candidate.seconds === 0);
  return `${seconds / (unit?.seconds ?? 1)}${unit?.symbol ?? 's'}`;
}
