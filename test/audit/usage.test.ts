import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { RUN_SILENCE_MS } from '../../src/audit/limits.js';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { MAX_SPOOL_BYTES, REPORT_INTERVAL_MS } from '../../src/client/usage/limits.js';
import { Recorder } from '../../src/client/usage/recorder.js';
import { sendSpooled } from '../../src/client/usage/send.js';
import { spooledNames } from '../../src/client/usage/spool.js';
import { cleanEnvironment, ROOT, scratch, until } from '../support/cli.js';
import { auditor, exported, report, send, unzipped } from '../support/evidence.js';
import { DAY, startRegistry } from '../support/registry.js';

const use = (fields = {}) => ({
  item: 'tool:search',
  digest: undefined,
  outcome: 'allowed',
  observed: false,
  ...fields,
});
const unreachable = ({ tokenFingerprint }) => {
  const fail = () => Promise.reject(new Error('The registry is down.'));
  return { tokenFingerprint, me: fail, report: fail } as unknown as RegistryClient;
};
/** The name of a file that seems to be this agent's report. */
const nameFor = (agent, run, size = 1) => `0_${run}_${agent.tokenFingerprint}_${size}.json`;

async function setUp(t) {
  const r = await startRegistry(t);
  const audit = auditor(t, r);
  const held = async () =>
    (await r.registry.store.db.selectFrom('reports').select('report').orderBy('number').execute()).map(
      (row) => JSON.parse(row.report),
    );
  const usage = async (query?) => (await audit(await exported(r, query))).usage;
  return {
    r,
    held,
    usage,
    agent: await r.clientFor('agent', { name: 'ci' }),
    spool: join(scratch(t), 'spool'),
  };
}

async function recordAndClose(spool, registry, uses) {
  const recorder = new Recorder('notes', spool, registry);
  for (const one of uses) recorder.record(one);
  await recorder.close();
}

await t.test('uses are counted by item, approval and outcome, under the name of the token', async (t) => {
  const { held, agent, spool } = await setUp(t);
  const digest = `sha256:${'a'.repeat(64)}`;
  const changed = use({ outcome: 'changed' });
  await recordAndClose(spool, agent, [
    use(),
    use({ digest }),
    use(),
    changed,
    { ...changed, observed: true },
    use({ item: '\0\ud800' }),
  ]);
  await sendSpooled(spool, agent, {});
  const [sent] = await held();
  t.match(sent, { agent: 'ci', server: 'notes', sequence: 0, end: 'closed' });
  t.same(
    sent.counts.map(({ item, digest, outcome, observed, count }) => [item, digest, outcome, observed, count]),
    [
      ['tool:search', null, 'allowed', false, 2],
      ['tool:search', digest, 'allowed', false, 1],
      ['tool:search', null, 'changed', false, 1],
      ['tool:search', null, 'changed', true, 1],
      ['\0\ud800', null, 'allowed', false, 1],
    ],
  );
  t.same(spooledNames(spool), []);
});

await t.test('reports outlive an outage, and count once however often they are sent', async (t) => {
  const { r, usage, agent, spool } = await setUp(t);
  for (let guard = 0; guard < 3; guard++) await recordAndClose(spool, unreachable(agent), [use(), use()]);
  t.equal(spooledNames(spool).length, 3);
  writeFileSync(join(spool, nameFor(agent, 'damaged')), '{"serv');
  writeFileSync(join(spool, nameFor(agent, 'unknown')), '{}');
  // As if the guard had died between the registry's answer and deleting the files.
  cpSync(spool, `${spool}-again`, { recursive: true });
  await Promise.all([sendSpooled(spool, agent, {}), sendSpooled(spool, agent, {})]);
  t.same(spooledNames(spool), []);
  t.match(await usage(), { allowed: 6, reports: 3 });
  await sendSpooled(`${spool}-again`, agent, {});
  t.same(await usage(), { allowed: 6, refused: 0, observed: 0, reports: 3, gaps: [] });

  await recordAndClose(spool, new RegistryClient({ url: r.url, token: 'revoked' }), [use()]);
  t.equal(spooledNames(spool).length, 1, 'a refused token loses nothing');
});

await t.test('a run reports early, then at intervals, and ends when idle', async (t) => {
  const { held, usage, agent, spool } = await setUp(t);
  const real = globalThis.setTimeout;
  let due;
  globalThis.setTimeout = (step, delay, ...rest) =>
    delay === REPORT_INTERVAL_MS ? ((due = step), real(() => {})) : real(step, delay, ...rest);
  t.teardown(() => (globalThis.setTimeout = real));
  const recorder = new Recorder('notes', spool, agent);
  const arrival = (count) => until(async () => (await held()).length === count, `report ${count}`);
  recorder.record(use());
  await arrival(1);
  recorder.record(use());
  due();
  due();
  await arrival(3);
  recorder.record(use());
  await recorder.close();
  await sendSpooled(spool, agent, {});
  t.same(
    (await held()).map(({ sequence, end, counts }) => [sequence, end, counts.length]),
    [
      [0, 'open', 1],
      [1, 'open', 1],
      [2, 'closed', 0],
      [0, 'closed', 1],
    ],
  );
  t.match(await usage(), { allowed: 3, gaps: { length: 0 } });
});

await t.test('a use that ends after the guard has closed is reported, and leaves no run open', async (t) => {
  const { held, agent, spool } = await setUp(t);
  const recorder = new Recorder('notes', spool, agent);
  await recorder.close();
  recorder.record(use());
  t.match(await until(async () => (await held())[0], 'the report'), {
    end: 'closed',
    counts: [{ count: 1 }],
  });
});

await t.test('the largest reports that a guard makes are accepted', async (t) => {
  const { usage, agent, spool } = await setUp(t);
  const items = [...Array(2500).keys()].map((n) => `tool:${n}`.padEnd(n < 100 ? 2048 : 100, '\0'));
  await recordAndClose(
    spool,
    unreachable(agent),
    items.map((item) => use({ item })),
  );
  await sendSpooled(spool, agent, {});
  t.match(await usage(), { allowed: 2500, gaps: { length: 0 } });
});

await t.test('a full spool stays full, and says that it dropped reports', async (t) => {
  const { usage, agent, spool } = await setUp(t);
  mkdirSync(spool);
  writeFileSync(join(spool, nameFor(agent, 'filler', MAX_SPOOL_BYTES)), '{}');
  for (let guard = 0; guard < 3; guard++) await recordAndClose(spool, unreachable(agent), [use()]);
  t.equal(spooledNames(spool).length, 2);
  await sendSpooled(spool, agent, {});
  t.match(await usage(), {
    allowed: 0,
    gaps: { length: 1, 0: { cause: 'overflowed', server: 'notes', agent: 'ci' } },
  });
});

await t.test('with no disk to spool on, a report is sent straight away', async (t) => {
  const { held, agent, spool } = await setUp(t);
  writeFileSync(spool, 'a file, where the folder should be');
  const recorder = new Recorder('notes', spool, agent);
  recorder.record(use());
  t.match(await until(async () => (await held())[0], 'the report'), { counts: [{ count: 1 }] });
  await recorder.close();
});

await t.test('an exit saves the counts, and a kill shows as a gap', async (t) => {
  const { r, usage, agent, spool } = await setUp(t);
  const guard = (then) => {
    const script = `import { Recorder } from './src/client/usage/recorder.ts';
      new Recorder('notes', ${JSON.stringify(spool)}, { tokenFingerprint: '${agent.tokenFingerprint}', me: () => Promise.reject() }).record(${JSON.stringify(use())}); ${then}`;
    return spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
      cwd: ROOT,
      env: cleanEnvironment(),
    });
  };
  await once(guard('process.exit()'), 'close');
  const killed = guard('setInterval(() => {}, 1000)');
  t.teardown(() => killed.kill());
  await until(() => spooledNames(spool).length === 2, 'the first report');
  killed.kill('SIGKILL');
  await sendSpooled(spool, agent, {});
  t.match(await usage(), { allowed: 2, gaps: { length: 0 } }, 'it may still be running');
  r.clock.offset += RUN_SILENCE_MS;
  t.match((await usage()).gaps, { length: 1, 0: { cause: 'unfinished', agent: 'ci' } });
});

await t.test('a missing report is a gap until it arrives', async (t) => {
  const { r, usage, agent } = await setUp(t);
  const first = report(r, [{}], { end: 'open' });
  await send(agent, first);
  await send(agent, { ...first, sequence: 3, end: 'closed' });
  t.match((await usage()).gaps, { length: 1, 0: { cause: 'missing', reports: 2 } });
  t.same((await usage({ server: 'mail' })).gaps, []);
  for (const sequence of [2, 1]) await send(agent, { ...first, sequence });
  t.match(await usage(), { allowed: 4, gaps: { length: 0 } });
});

await t.test('reports expire, and the commitments that outlive them hold nothing personal', async (t) => {
  const { r, held, usage, agent } = await setUp(t);
  r.registry.usage.retentionMs = 30 * DAY;
  const first = report(r, [{}], { end: 'open' });
  await send(agent, first);
  const since = (await unzipped(await exported(r)))['checkpoint.txt'];
  r.clock.offset += 29 * DAY;
  await send(agent, { ...first, sequence: 1, end: 'closed', host: 'build-2' });
  await r.registry.usage.expire();
  t.match(await usage(), { allowed: 2 });
  r.clock.offset += 2 * DAY;
  t.notMatch(JSON.stringify(await unzipped(await exported(r))), /build-1/, 'even before it is deleted');
  await r.registry.usage.expire();
  t.same(
    (await held()).map(({ host }) => host),
    ['build-2'],
  );
  t.match(await auditor(t, r)(await exported(r), { since }), {
    entries: { usage: 2 },
    usage: { allowed: 1, gaps: { length: 1, 0: { cause: 'expired', reports: 1 } } },
  });
  await r.registry.store.write((db) => db.deleteFrom('reports').execute());
  t.same(
    (await usage()).gaps.map(({ cause }) => cause),
    ['expired', 'lost'],
  );
});

await t.test('a report holds counts and nothing else', async (t) => {
  const { r, agent } = await setUp(t);
  const bad = [
    report(r, [{ arguments: 'secret' }]),
    report(r, [{}], { agent: 'another' }),
    report(r, [{ count: 0 }]),
    report(r, [{ firstAt: 'soon' }]),
  ];
  for (const json of bad) await t.rejects(send(agent, json), { status: 400 });
  await t.rejects(send(await r.clientFor('auditor'), report(r)), { status: 403 });
  await send(agent, report(r, [{ firstAt: '0000-01-01T00:00:00Z', lastAt: '9999-12-31T23:59:59Z' }]));
  t.match(await auditor(t, r)(await exported(r)), { usage: { allowed: 1 } }, 'no clock can spoil an export');
});
