import fc from 'fast-check';
import t from 'tap';
import { parsePeriod } from '../../src/audit/dates.js';
import { parseScope } from '../../src/audit/scope.js';

const now = new Date('2027-06-15T23:30:00Z');
const read = (text) => Object.values(parsePeriod(text, now)).map((time) => new Date(time).toISOString());
const days = (first, last = first) => [`${first}T00:00:00.000Z`, `${last}T23:59:59.999Z`];
const instant = (time) => [time, time].map((it) => new Date(it).toISOString());

t.test('dates as people type them', async (t) => {
  const cases = [
    [
      days('2027-03-03'),
      '2027-03-03',
      '2027/3/3',
      '20270303',
      '3 March 2027',
      'March 3rd, 2027',
      '03-Mar-2027',
      '3/3/2027',
      ' Wed, 3 MAR 2027 ',
      '3rd of March 2027',
      '2027 March 3',
      '2027-03-03 UTC',
      '3. March 2027',
    ],
    [days('2027-03-13'), '13/03/2027', '3/13/2027', '13.3.2027'],
    [days('2027-09-04'), 'Sept. 4, 2027', '2027-09-04'],
    [days('2027-08-01'), '1 August 2027', 'August 1st 2027'],
    [days('2028-02-01', '2028-02-29'), '2028-02', 'February 2028', '02/2028'],
    [days('2027-04-01', '2027-06-30'), 'Q2 2027', '2027-Q2'],
    [days('2027-01-01', '2027-12-31'), '2027'],
    [days('2027-06-15'), 'today'],
    [days('2027-06-14'), 'Yesterday'],
    [instant(now), 'now'],
    [instant('2027-05-16T23:30Z'), '30d', '30 days ago'],
    [
      instant('2027-03-03T14:30Z'),
      '2027-03-03 14:30',
      '2027-03-03T14:30:00Z',
      '3 March 2027 at 2:30 p.m.',
      '2027-03-03T15:30+01:00',
      '2027-03-03 09:30:00 -0500',
      '2027-03-03 20:00 UTC+5:30',
      'Wed, 03 Mar 2027 14:30:00 GMT',
      '2027-03-03T09:30:00.000-05:00',
    ],
    [instant('2027-03-03T00:00Z'), '3 March 2027 12am'],
    [instant('2027-03-03T12:00Z'), '3 March 2027 12 pm'],
    [instant('2027-03-03T14:30:05.250Z'), '2027-03-03T14:30:05.25Z'],
    [['2027-03-02T23:00:00.000Z', '2027-03-03T22:59:59.999Z'], '2027-03-03 +01:00', '3 March 2027 UTC+1'],
    [['2027-06-15T22:00:00.000Z', '2027-06-16T21:59:59.999Z'], 'today +02:00'],
  ];
  for (const [period, ...texts] of cases) for (const text of texts) t.same(read(text), period, text);
});

t.test('what could mean two things, or nothing, gets a message', async (t) => {
  const cases = [
    [
      /ambiguous: day or month first\? Write 2027-04-03 or 2027-03-04/,
      '03/04/2027',
      '3.4.2027',
      '3-4-2027 10:00',
    ],
    [/ambiguous without its year/, '3 March', 'March', '3/4/27', '13/4', 'Q1'],
    [/ambiguous: a time zone/, '2027-03-03 14:30 CST', '3 March 2027 2pm Europe/Paris'],
    [/not in the calendar/, '2027-02-29', '31 April 2027', '2027-13-01', '13/13/2027', '2027-13'],
    [/real time of day/, '2027-03-03 24:00', '2027-03-03 13pm', 'March 2027 10:00'],
    [/ambiguous: 2027-03-03 is a Wednesday/, 'Tue 3 March 2027', 'Friday, 2027-03-03 10:00 +01:00'],
    [/weekday needs one day/, 'Wed March 2027', 'Friday 2027'],
    [/offset/, '2027-03-03 10:00 +25:00'],
    [
      /not one that toolvouch reads/,
      '',
      'soon',
      '1803000000',
      '3 March April 2027',
      '2027-03-03 14',
      'last week',
      '3rd 2027',
      'month 3 2027',
    ],
    [/too long/, '1'.repeat(101)],
  ];
  for (const [message, ...texts] of cases)
    for (const text of texts) t.throws(() => read(text), { name: 'UsageError', message }, text);
});

t.test('a + that a URL turned into a space is read, or named', async (t) => {
  const fromUrl = (text) => read(new URLSearchParams(`at=${text}`).get('at'));
  for (const text of ['2027-03-03T15:30+01:00', '2027-03-03T15:30:00.000+0100', '2027-03-03T15:30:00+01'])
    t.same(fromUrl(text), instant('2027-03-03T14:30Z'), text);
  for (const text of [
    '2027-03-03%2015:30+01:00',
    '2027-03-03%2015:30%20+0100',
    '2027-03-03%20+01:00',
    '3%20March%202027%20UTC+1',
    '3%20March%202027%202pm+01:00',
  ])
    t.throws(() => fromUrl(text), { name: 'UsageError', message: /write \+ as %2B/ }, text);
  t.same(fromUrl('2027-03-03+14:30+%2B00:00'), instant('2027-03-03T14:30Z'), 'as a form encodes it');
});

t.test('any instant reads back, and any text gives a period or a message', async (t) => {
  const date = fc.date({ min: new Date('1970'), max: new Date('2999'), noInvalidDate: true });
  for (const it of fc.sample(date, { seed: 6, numRuns: 100 })) t.same(read(it.toISOString()), instant(it));
  const word = fc.constantFrom(...'2027 03 3 31 march q1 t z utc + - : / . pm today ago d'.split(' '), ' ');
  const faults = fc.sample(fc.array(word, { maxLength: 9 }), { seed: 6, numRuns: 5000 }).filter((words) => {
    try {
      const [start, end] = read(words.join(''));
      return start > end;
    } catch (error) {
      return error.name !== 'UsageError';
    }
  });
  t.same(faults, []);
});

t.test('a period includes the whole of its last day', async (t) => {
  const [from, to] = days('2027-03-01', '2027-03-03').map(Date.parse);
  t.same(parseScope({ from: 'March 2027', to: '3 March 2027' }, now), { from, to });
  t.throws(() => parseScope({ from: '2027', to: '2026' }, now), /ends before it begins/);
  t.throws(() => parseScope({ from: '2026', at: '2026' }, now), /either/);
  t.throws(() => parseScope({ at: '2028' }, now), /has not come yet/);
});
