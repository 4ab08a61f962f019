// The limits of reports and of the spool, and what is kept when sending fails.
import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import t from 'tap';
import { malformedAnswer } from '../../src/client/api/endpoint.js';
import {
  FIRST_REPORT_MS,
  MAX_COUNTS_PER_REPORT,
  MAX_ITEM_CHARACTERS_PER_REPORT,
  MAX_SPOOL_BYTES,
  MAX_SPOOLED_REPORTS,
  MAX_UNCLAIMED_MS,
} from '../../src/client/usage/limits.js';
import { Recorder } from '../../src/client/usage/recorder.js';
import { sendSpooled } from '../../src/client/usage/send.js';
import { spool, spooledNames } from '../../src/client/usage/spool.js';
import { scratch } from '../support/cli.js';
import { report } from '../support/evidence.js';

const [OWN, OTHER] = ['a'.repeat(32), 'b'.repeat(32)];
const newReport = (fields = {}) => report({ clock: Date }, [{}], fields);
const use = (item) => ({ item, digest: undefined, outcome: 'allowed', observed: false });

function setUp(t) {
  const registry = {
    tokenFingerprint: OWN,
    received: [],
    me: mock.fn(async () => ({ name: 'ci' })),
    report: async (json) => void registry.received.push(json),
  };
  const folder = scratch(t);
  return { folder, registry, send: () => sendSpooled(folder, registry, {}) };
}

t.test('a report is cut at either limit, and its run goes on', async (t) => {
  mock.timers.enable({ apis: ['setTimeout'] });
  t.teardown(() => mock.timers.reset());
  const many = [...Array(MAX_COUNTS_PER_REPORT).keys()].map(String);
  for (const items of [many, ['x'.repeat(MAX_ITEM_CHARACTERS_PER_REPORT)]]) {
    const { folder, registry } = setUp(t);
    const recorder = new Recorder('notes', folder, registry);
    for (const item of items) recorder.record(use(item));
    mock.timers.tick(FIRST_REPORT_MS - 1);
    recorder.record(use('next'));
    await recorder.close();
    await recorder.close();
    t.same(
      registry.received.map(({ sequence, end, counts }) => [sequence, end, counts.length]),
      [
        [0, 'open', items.length],
        [1, 'open', 0],
        [2, 'closed', 1],
      ],
    );
  }
});

t.test('a guard that was never used writes and sends nothing', async (t) => {
  const { folder, registry, send } = setUp(t);
  await new Recorder('notes', folder, registry).close();
  await send();
  t.same([spooledNames(folder), registry.received, registry.me.mock.callCount()], [[], [], 0]);
});

t.test('the spool takes reports up to either limit, and then keeps its first note of overflow', async (t) => {
  const size = JSON.stringify(newReport()).length;
  const many = [...Array(MAX_SPOOLED_REPORTS - 1).keys()].map((run) => `0_${run}_0.json`);
  for (const fillers of [many, [`0_large_${MAX_SPOOL_BYTES - size}.json`]]) {
    const folder = scratch(t);
    for (const name of fillers) writeFileSync(join(folder, name), '');
    const note = join(folder, `overflow_notes_${OWN}_0.json`);
    spool(folder, OWN, newReport());
    t.notOk(existsSync(note));
    for (const host of ['first', 'later']) spool(folder, OWN, newReport({ host }));
    t.match(JSON.parse(readFileSync(note, 'utf8')), { end: 'overflowed', host: 'first' });
    t.equal(spooledNames(folder).length, fillers.length + 2);
  }
});

t.test("an answer that is not the registry's loses no report", async (t) => {
  const { folder, registry, send } = setUp(t);
  spool(folder, OWN, newReport());
  registry.report = () => Promise.reject(malformedAnswer());
  await t.rejects(send(), { code: 'malformed' });
  t.equal(spooledNames(folder).length, 1);
});

t.test('a report that another guard has sent meanwhile holds up no other', async (t) => {
  const { folder, registry, send } = setUp(t);
  const first = newReport();
  for (const sequence of [0, 1, 2]) spool(folder, OWN, { ...first, sequence });
  const [, taken] = spooledNames(folder);
  registry.report = async ({ sequence }) => {
    registry.received.push(sequence);
    rmSync(join(folder, taken), { force: true });
  };
  await send();
  t.same(registry.received, [0, 2]);
});

t.test("another agent's report waits for a limited time, and one's own for ever", async (t) => {
  const { folder, registry, send } = setUp(t);
  const age = (milliseconds) => {
    const then = new Date(Date.now() - milliseconds);
    for (const name of spooledNames(folder)) utimesSync(join(folder, name), then, then);
  };
  spool(folder, OTHER, newReport({ host: 'other' }));
  writeFileSync(join(folder, 'nameless.json'), '{}');
  age(MAX_UNCLAIMED_MS - 60_000);
  await send();
  t.equal(spooledNames(folder).length, 2);
  spool(folder, OWN, newReport({ host: 'own' }));
  age(MAX_UNCLAIMED_MS + 60_000);
  await send();
  t.same([spooledNames(folder), registry.received.map(({ host }) => host)], [[], ['own']]);
  t.equal(registry.me.mock.callCount(), 1, "a token's name is asked for once");
});

t.test("reports leave although the agent's name cannot be noted", async (t) => {
  const { folder, registry, send } = setUp(t);
  writeFileSync(join(folder, 'agents'), 'a file, where the folder should be');
  spool(folder, OWN, newReport());
  await send();
  t.equal(registry.received.length, 1);
});
