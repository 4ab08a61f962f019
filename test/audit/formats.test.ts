import t from 'tap';
import { RUN_SILENCE_MS } from '../../src/audit/limits.js';
import { MAX_EXPORTS_PER_TOKEN } from '../../src/registry/export/limits.js';
import { publicPem } from '../../src/trust/keys.js';
import {
  auditor,
  exported,
  linesOf,
  report,
  requestExport,
  restoredCopy,
  send,
} from '../support/evidence.js';
import { DAY, FIRST, newKey, SECOND, startRegistry } from '../support/registry.js';
import { plainHistory } from './history.js';

/** RFC 4180, as objects by the heading. */
async function csvRows(r, query = {}) {
  const text = String(await exported(r, { format: 'csv', ...query }));
  const rows = [[]];
  for (const [, quoted, plain, end] of text
    .slice(1)
    .matchAll(/(?:"((?:[^"]|"")*)"|([^,\r\n"]*))(,|\r\n)/gy)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
    if (end !== ',') rows.push([]);
  }
  return rows.slice(1, -1).map((cells) => Object.fromEntries(rows[0].map((name, at) => [name, cells[at]])));
}

async function ocsf(r, query = {}) {
  const response = await requestExport(r, { format: 'ocsf', ...query });
  return {
    events: linesOf(await response.text()).map((line) => JSON.parse(line)),
    cursor: response.headers.get('toolvouch-cursor'),
  };
}

const r = await startRegistry(t);
const { one, two } = await plainHistory(r);

await t.test('CSV has a row for each decision and count, and marks what is only claimed', async (t) => {
  t.same([...(await exported(r, { format: 'csv' })).subarray(0, 3)], [0xef, 0xbb, 0xbf]);
  const rows = await csvRows(r);
  t.equal(
    rows.map(({ type }) => type).join(),
    'policy,approval,rejection,approval,use,use,revocation,policy,approval,approval,use',
  );
  t.match(rows[1], {
    server: 'notes',
    digest: one,
    approver: FIRST,
    requester: FIRST,
    ticket: 'SEC-1',
    source: 'signed',
    entry: '1',
  });
  t.match(rows[5], { server: 'mail', outcome: 'refused (changed)', count: '1', source: "agent's own claim" });
  t.same([...new Set((await csvRows(r, { server: 'mail' })).map(({ server }) => server))], ['', 'mail']);
  t.same(await csvRows(r, { to: '2001' }), []);
});

await t.test('no CSV cell is a formula, and none loses its spelling', async (t) => {
  const r = await startRegistry(t);
  const cells = {
    '=1+1': "'=1+1",
    ' @SUM(A1)': "' @SUM(A1)",
    '\t+1': "\t'+1",
    '\r=1': '<U+000D>=1',
    '\u00a0=1': '<U+00A0>=1',
    'a;=1\n-2': "a;'=1\n'-2",
    '＝1': "'＝1",
    '007': "'007",
    '1E5': "'1E5",
    'DEC-12': "'DEC-12",
    4711: '4711',
    'SEC-12, "Prüfung" 日本': 'SEC-12, "Prüfung" 日本',
    'safe\u202egnp': 'safe<U+202E>gnp',
  };
  for (const reason of Object.keys(cells)) await r.revoke('notes', null, { reason });
  t.same(
    (await csvRows(r)).slice(1).map(({ reason }) => reason),
    Object.values(cells),
  );
});

await t.test("--at tells what was approved on a day, under that day's policy", async (t) => {
  const r = await startRegistry(t);
  const noon = (Math.floor(Date.now() / DAY) + 1.5) * DAY;
  const on = (day) => (r.clock.offset = noon + day * DAY - Date.now());
  const date = (day) => new Date(noon + day * DAY).toISOString().slice(0, 10);
  const [notes, mail] = [await r.file('notes', 'Finds.'), await r.file('mail', 'Sends.')];
  on(1);
  await r.approve('notes', notes, { reason: 'The first review.' });
  await r.approve('mail', mail, { by: SECOND });
  on(3);
  await r.publish((policy) => (policy.rules[0].quorum = 2));
  on(5);
  await r.approve('notes', notes, { by: SECOND, expiresAt: new Date(noon + 7 * DAY).toISOString() });
  await r.approve('mail', mail);
  on(9);
  await r.publish((policy) => (policy.rules[0].quorum = 1));
  on(11);
  await r.revoke('notes');
  on(13);
  await r.publish((policy) => policy.approvers.forEach((person) => (person.keys = [publicPem(newKey())])));
  on(15);
  const both = `${FIRST}, ${SECOND}`;
  const expected = {
    0: [],
    2: [`mail ${SECOND} 1 holds`, `notes ${FIRST} 1 holds`],
    3: [`mail ${SECOND} 1 policy`, `notes ${FIRST} 1 policy`],
    4: [],
    5: [`mail ${both} 2 holds`, `notes ${both} 2 holds`],
    7: [`mail ${both} 2 holds`, `notes ${both} 2 expired`],
    8: [`mail ${both} 2 holds`],
    11: [`mail ${both} 3 holds`, `notes ${FIRST} 3 revoked`],
    12: [`mail ${both} 3 holds`],
    14: [],
  };
  const audit = auditor(t, r);
  for (const [day, standings] of Object.entries(expected)) {
    const at = date(Number(day));
    const { approved } = await audit(await exported(r, { at }));
    t.same(
      approved.map((it) => `${it.server} ${it.approvers.join(', ')} ${it.policyVersion} ${it.ending}`),
      standings,
      `day ${day}`,
    );
    const rows = (await csvRows(r, { at })).filter(({ type }) => type === 'approved');
    t.same(
      rows.map((row) => `${row.server} ${row.approver} ${row.policy}`),
      standings.map((it) => it.replace(/ \w+$/, '')),
    );
  }
  t.same((await audit(await exported(r, { at: `${date(11)} 13:00`, server: 'notes' }))).approved, []);
  t.match(await csvRows(r, { at: date(2), server: 'notes' }), {
    length: 2,
    1: { reason: 'The first review.' },
  });
});

await t.test('nothing is approved while the policy has expired', async (t) => {
  const r = await startRegistry(t);
  const expiry = (Math.floor(Date.now() / DAY) + 2.5) * DAY;
  const iso = (days) => new Date(expiry + days * DAY).toISOString();
  await r.approve('notes', await r.file('notes', 'Finds.'));
  await r.publish((policy) => (policy.expiresAt = iso(0)));
  r.clock.offset = expiry + 2 * DAY - Date.now();
  await r.publish((policy) => (policy.expiresAt = iso(100)));
  r.clock.offset += DAY;
  const audit = auditor(t, r);
  const on = async (days) => (await audit(await exported(r, { at: iso(days).slice(0, 10) }))).approved;
  t.match(await on(0), { length: 1, 0: { until: expiry, ending: 'policy-expired' } });
  t.same(await on(1), []);
  t.match(await on(2), { length: 1, 0: { policyVersion: 3, ending: 'holds' } });
});

await t.test('a revocation counts though it is dated after the export', async (t) => {
  const r = await startRegistry(t);
  await r.approve('notes', await r.file('notes', 'Finds.'));
  r.clock.offset = 60_000;
  await r.revoke('notes');
  // Back, and never the same at two readings, so that "now" must be the export's own time.
  let readings = 0;
  Object.defineProperty(r.clock, 'offset', { get: () => ++readings });
  for (const query of [{}, { at: 'now' }, { to: 'now' }])
    t.same((await auditor(t, r)(await exported(r, query))).approved, [], JSON.stringify(query));
  t.notMatch(await csvRows(r, { at: 'now' }), { 0: { type: 'approved' } });
});

await t.test('the audit counts the same uses in a period as the CSV lists', async (t) => {
  const r = await startRegistry(t);
  const before = new Date(Date.now() - 3 * DAY).toISOString();
  await send(r.api, report(r, [{ count: 5, firstAt: before, lastAt: before }, { count: 2 }]));
  const uses = (await csvRows(r, { from: '1d' })).filter(({ type }) => type === 'use');
  t.match(uses, { length: 1, 0: { count: '2' } });
  t.equal((await auditor(t, r)(await exported(r, { from: '1d' }))).usage.allowed, 2);
});

await t.test('a stream that broke off after any event loses no observe period', async (t) => {
  const r = await startRegistry(t);
  const until = new Date(Date.now() + DAY).toISOString();
  await r.publish((policy) => (policy.observe = [{ servers: '*', until }]));
  await r.revoke('notes');
  await r.revoke('mail');
  const { events } = await ocsf(r);
  const uids = (some) => new Set(some.map(({ metadata }) => metadata.uid));
  for (const [at, { unmapped }] of events.entries()) {
    const rest = await ocsf(r, unmapped.cursor && { cursor: unmapped.cursor });
    t.same(uids([...events.slice(0, at + 1), ...rest.events]), uids(events));
  }
});

await t.test('each format shows observe mode for as long as a policy had it on', async (t) => {
  const r = await startRegistry(t);
  await r.publish(
    (policy) => (policy.observe = [{ servers: 'no*', until: new Date(Date.now() + 30 * DAY).toISOString() }]),
  );
  r.clock.offset += DAY;
  await r.publish((policy) => (policy.observe = []));
  const [period] = (await auditor(t, r)(await exported(r))).observed;
  t.equal(Math.round((period.until - period.from) / DAY), 1);
  t.match((await csvRows(r, { server: 'notes' })).at(-2), { type: 'observe', server: 'no*' });
  t.equal((await csvRows(r, { server: 'mail' })).at(-2).type, 'policy');
  t.match((await ocsf(r)).events.at(-2), { activity_name: 'Observe', end_time: period.until });
  t.match(String(await exported(r, { format: 'html' })), '<h2>Observe mode');
});

await t.test('OCSF events have the classes and the required fields of version 1.5.0', async (t) => {
  const { events } = await ocsf(r);
  t.equal(
    events.map((event) => event.type_uid).join(),
    '300401,300408,300499,300408,600399,600399,200401,300409,300403,300408,300408,600399',
  );
  const required = {
    every:
      'activity_id category_uid class_uid severity_id time type_uid metadata.version metadata.product.name',
    3004: 'entity.name',
    6003: 'actor.user.name api.operation src_endpoint.name',
    2004: 'finding_info.uid',
  };
  for (const event of events) {
    const paths = `${required.every} ${required[event.class_uid]}`.split(' ');
    t.same(
      paths.filter((path) => !path.split('.').reduce((value, key) => value?.[key], event)),
      [],
    );
    t.equal(event.category_uid, Math.floor(event.class_uid / 1000));
  }
  t.equal(new Set(events.map(({ metadata }) => metadata.uid)).size, events.length);
  t.match(events[6], { finding_info: { types: ['drift'] }, unmapped: { source: 'agent-claim' } });
});

await t.test('a cursor gives each event once, gaps included, and notices a changed history', async (t) => {
  const r = await startRegistry(t);
  const restored = await restoredCopy(t, r);
  const told = [];
  let cursor;
  const poll = async () => {
    const page = await ocsf(r, cursor && { cursor });
    cursor = page.cursor;
    told.push(...page.events);
    return page.events.map((event) => event.finding_info?.types[0] ?? event.class_uid);
  };
  const uids = (events) => events.map(({ metadata }) => metadata.uid);
  t.same(await poll(), [3004]);
  t.same(await poll(), []);
  const sound = report(r, [{}], { end: 'open' });
  await send(r.api, sound);
  await send(r.api, report(r, [{ outcome: 'forked' }], { end: 'open' }));
  t.same(await poll(), [6003, 6003, 'fork']);
  await r.revoke('notes');
  await send(r.api, { ...sound, sequence: 1, end: 'closed' });
  t.same(await poll(), [3004, 6003]);
  r.clock.offset += RUN_SILENCE_MS;
  t.same(await poll(), ['gap']);
  t.same(await poll(), []);
  const { events } = await ocsf(r);
  t.same(uids(told), uids(events));
  t.same(
    uids((await ocsf(r, { cursor: events[4].unmapped.cursor })).events),
    uids(events.slice(4)),
    'after a break',
  );
  for (const [registry, query] of [
    [restored, { cursor }],
    [r, { cursor: '1' }],
    [r, { cursor, format: 'csv' }],
  ]) {
    t.equal((await requestExport(registry, { format: 'ocsf', ...query })).status, 400);
  }
});

await t.test('the HTML report tells each decision whole', async (t) => {
  const html = String(await exported(r, { format: 'html' }));
  const sections = html
    .split('<article')
    .slice(1)
    .map((part) => part.replace(/<\/d[td]>/g, ' | ').replace(/<[^>]*>/g, ''));
  t.equal(sections.length, 6);
  t.match(
    sections[0],
    /Requester \| first-approver.*Approvers \| first-approver \(1 of the 1.*Reviewed.*SEC-1.*First use \| 20.*all of it is new.*Finds\./,
  );
  t.match(sections[1], new RegExp(`rejection of notes.*${two}.*against ${one.slice(7, 19)}.*Finds more`));
  t.match(sections[4], /first-approver, second-approver \(2 of the 2 needed\)/);
  t.match(sections[5], /1 of the 2 needed, so not yet approved/);
});

await t.test(
  'only auditors and admins export, a few at a time, and a bad query gets a message',
  async (t) => {
    for (const [role, status] of Object.entries({ agent: 403, approver: 403, auditor: 200 })) {
      const response = await requestExport(r, { format: 'csv' }, (await r.clientFor(role)).issued.token);
      t.equal(response.status, status, role);
      await response.text();
    }
    t.match(await (await requestExport(r, { format: 'csv', at: '3/4/2020' })).json(), {
      message: /ambiguous/,
    });
    t.equal(
      (await requestExport(r, { format: 'csv', sever: 'notes' })).status,
      400,
      'a misspelt filter is not ignored',
    );

    let release;
    const held = new Promise((resolve) => (release = resolve));
    t.capture(r.registry.usage, 'commit', () => held);
    const all = Array.from({ length: MAX_EXPORTS_PER_TOKEN + 1 }, () => requestExport(r, { format: 'csv' }));
    t.equal((await Promise.race(all)).status, 429);
    release();
    await Promise.all(all.map(async (response) => (await response).text()));
    t.ok(await exported(r));
  },
);
