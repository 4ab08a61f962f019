// From submitting a revocation to its effect in 1,000 connected guards. They share this machine with the registry.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { cleanEnvironment } from '../../../test/support/cli.js';
import { serverDescribed } from '../../../test/support/guarded-call.js';
import { startRegistry } from '../../../test/support/registry.js';
import { lifetime, printTable } from '../measure.js';

const GUARDS = 1000;
const WORKERS = 2;
const SETTLE_MS = 2000;

export default async function revocation() {
  const run = lifetime();
  const registry = await startRegistry(run);
  try {
    await registry.approve('github', await registry.file('github', (await serverDescribed('Adds.')).bytes));
    const { issued } = await registry.clientFor('agent');
    const workers = Array.from({ length: WORKERS }, () =>
      fork(new URL('../workers/guards.ts', import.meta.url), [String(GUARDS / WORKERS)], {
        execArgv: ['--import=tsx'],
        env: { ...cleanEnvironment(), ...registry.home(issued.token).env },
      }),
    );
    run.teardown(() => workers.forEach((worker) => worker.kill()));
    const answers = async () => (await Promise.all(workers.map(answerOf))).flat();
    await answers();
    await sleep(SETTLE_MS);

    const bundle = await registry.sign('revocation', 'github', null);
    const start = performance.timeOrigin + performance.now();
    const [times] = await Promise.all([answers(), registry.api.submit(bundle)]);
    for (const worker of workers) worker.send('call');
    const refused = (await answers()).reduce((sum, count) => sum + count);
    const delays = times.map((time) => Math.round(time - start)).sort((a, b) => a - b);
    const at = (share) => delays[Math.ceil(share * delays.length) - 1];
    printTable(
      ['Guards', 'Refused the next call', 'p50 (ms)', 'p99 (ms)', 'Slowest (ms)'],
      [[delays.length, refused, at(0.5), at(0.99), at(1)]],
    );
  } finally {
    await run.end();
  }
}

async function answerOf(worker) {
  const failed = once(worker, 'exit').then(() => Promise.reject(new Error('A worker ended early.')));
  return (await Promise.race([once(worker, 'message'), failed]))[0];
}
