// node --import tsx scripts/stress/soak.ts [MINUTES] [STREAMS]
// Two replicas on PostgreSQL hold many streams while decisions and reports go on. One is killed, and comes back.
import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { auditEvidence } from '../../src/audit/evidence/audit.js';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { until } from '../../test/support/cli.js';
import { report, send } from '../../test/support/evidence.js';
import { memoryOf, placeOptions, saveEvidence, serving } from '../../test/support/operations.js';
import { startPostgres } from '../../test/support/postgres.js';
import { startRegistry } from '../../test/support/registry.js';
import { lifetime, median, printTable } from '../bench/measure.js';
import { Fleet } from './fleet.js';

const [minutes = 10, streams = 5000] = process.argv.slice(2).map(Number);
const SERVERS = 50;
const REPORT_MS = 50;
const DECISION_MS = 1000;
const SAMPLE_MS = 5000;
/** The last fifth of the run, against the fifth that follows the kill's aftermath. */
const MAX_GROWTH = 1.15;

const life = lifetime();
try {
  await soak();
} finally {
  await life.end();
}
process.exit();

async function soak() {
  const r = await startRegistry(life, await startPostgres(life));
  const start = (port) => serving(life, [...placeOptions(r.location), '--port', port]);
  const replicas = [await start('0'), await start('0')];
  const { token } = (await r.clientFor('agent')).issued;
  const clients = replicas.map(({ url }) => new RegistryClient({ url, token }));
  const digest = await r.file('server-0', 'one');
  const fleet = new Fleet(clients, r.verified, SERVERS, streams);
  life.teardown(() => fleet.stop());
  await until(() => fleet.isLevel(), 'every stream to open');

  const began = performance.now();
  const progress = () => (performance.now() - began) / (minutes * 60_000);
  const every = async (pause, step) => {
    while (progress() < 1) await Promise.all([step(), sleep(pause)]);
  };
  const samples = [];
  const counts = { decisions: 0, reports: 0 };
  await Promise.all([
    every(DECISION_MS, async () => {
      await fleet.flip(randomInt(SERVERS), (server, approve) =>
        approve ? r.approve(server, digest) : r.revoke(server),
      );
      counts.decisions += 1;
    }),
    every(REPORT_MS, async () => {
      const [body, first] = [report(r), counts.reports++ % 2];
      await send(clients[first], body).catch(() => send(clients[1 - first], body));
    }),
    every(SAMPLE_MS, () => samples.push({ at: progress(), memory: memoryOf(replicas[1].pid) })),
    sleep(minutes * 60_000 * 0.2).then(async () => {
      await replicas[0].stop('SIGKILL');
      await sleep(minutes * 60_000 * 0.05);
      replicas[0] = await start(new URL(replicas[0].url).port);
    }),
  ]);
  await until(() => fleet.isLevel(), 'every stream to have the last verdict');

  const audited = await auditEvidence(await saveEvidence(r, join(r.folder, 'evidence.zip')), r.trust);
  const fifths = [0, 1, 2, 3, 4].map((n) =>
    median(samples.filter(({ at }) => Math.floor(at * 5) === n).map(({ memory }) => memory)),
  );
  printTable(
    ['Fifth of the run', "Survivor's memory, MiB"],
    fifths.map((memory, n) => [String(n + 1), memory]),
  );
  const delays = fleet.delays.toSorted((a, b) => a - b);
  const peak = memoryOf(replicas[1].pid, 'VmHWM');
  console.log({
    streams,
    minutes,
    ...counts,
    ...fleet.counts,
    peak,
    audited: audited.entries,
    usage: audited.usage.reports,
  });
  console.log(
    `Push delay: median ${median(delays)} ms, 99th percentile ${delays[Math.floor(delays.length * 0.99)]} ms`,
  );
  if (fleet.counts.wrong > 0) throw new Error('A stream gave a wrong verdict.');
  if (!(fifths[4] <= fifths[2] * MAX_GROWTH)) throw new Error('Memory grew.');
}
