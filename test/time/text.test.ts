import t from 'tap';
import { cellTimeText, isoDay, isoSecond, relativeTimeText, timeText } from '../../src/time/text.js';
import { DAY_MS, HOUR_MS } from '../../src/time/units.js';

t.test('a time is written in UTC, however it was given', async (t) => {
  const given = '2030-02-01T00:05:09.250+01:00';
  for (const time of [given, new Date(given), Date.parse(given)]) {
    t.same(
      [isoSecond, isoDay, cellTimeText, timeText].map((write) => write(time)),
      ['2030-01-31T23:05:09Z', '2030-01-31', '2030-01-31 23:05:09', '2030-01-31 23:05 UTC'],
    );
  }
});

t.test('a distance is rounded to its largest unit', async (t) => {
  t.same(
    [-3.2 * DAY_MS, HOUR_MS, -59_000, 1].map((time) => relativeTimeText(time, 0)),
    ['3 days ago', 'in 1 hour', 'just now', 'in a moment'],
  );
});
