// Approvals over HTTP from concurrent clients, beside a loop that verifies one signature, signs twice and commits a row.
import { createPublicKey, sign, verify } from 'node:crypto';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { RegistryClient } from '../../../src/client/api/registry-client.js';
import { parseCheckpoint } from '../../../src/log/checkpoint.js';
import { newKey, snapshotOf, startRegistry } from '../../../test/support/registry.js';
import { lifetime, median, printTable } from '../measure.js';
import { served } from '../registry-process.js';

const CLIENTS = 32;
const PER_ROUND = 1000;
/** The registry takes this long to compile its code. */
const WARM_UP_ROUNDS = 4;
const ROUNDS = 6;

export default async function durableApprovals() {
  const life = lifetime();
  const registry = await startRegistry(life);
  const rounds = [];
  while (rounds.length < WARM_UP_ROUNDS + ROUNDS) rounds.push(await signedRound(registry, rounds.length));
  // One process serves a SQLite registry.
  await registry.app.close();
  const api = new RegistryClient({ url: await served(life, registry), token: registry.token });
  const bareLoop = openBareLoop(life, join(registry.location.data, 'floor.db'));
  const floors = [];
  const rates = [];
  for (const bundles of rounds) {
    floors.push(bareLoop(bundles));
    const started = performance.now();
    await Promise.all(
      Array.from({ length: CLIENTS }, async () => {
        while (bundles.length > 0) await api.submit(bundles.pop());
      }),
    );
    rates.push(perSecond(started));
  }
  printTable(
    ['', 'Bare loop, /s', `Registry with ${CLIENTS} clients, /s`, 'Ratio (target 0.5)'],
    [['Just started', 0, WARM_UP_ROUNDS] as const, ['Warm', WARM_UP_ROUNDS, rounds.length] as const].map(
      ([name, from, to]) => {
        const [floor, rate] = [floors, rates].map((all) => median(all.slice(from, to)));
        return [name, floor, rate, rate / floor];
      },
    ),
  );
  await life.end();
}

/** Each approval is of a server of its own, with a request that waits. */
async function signedRound({ api, registry, sign }, round: number) {
  const [token, checkpoint] = [await api.me(), parseCheckpoint(await api.checkpoint())];
  return Promise.all(
    Array.from({ length: PER_ROUND }, async (_, n) => {
      const server = `server-${round}-${n}`;
      const filing = { server, bytes: snapshotOf(server), source: 'capture', token };
      const { digest } = await registry.requests.file(filing);
      return sign('approval', server, digest, { checkpoint, revocations: [] });
    }),
  );
}

function openBareLoop(life, file) {
  const database = new Database(file);
  life.teardown(() => database.close());
  database.exec(
    'pragma journal_mode = WAL; pragma synchronous = FULL; pragma fullfsync = ON; create table rows (bytes blob)',
  );
  const insert = database.prepare('insert into rows values (?)');
  const key = newKey();
  const publicKey = createPublicKey(key);
  return (bundles) => {
    const rows = bundles.map((bundle) => Buffer.from(JSON.stringify(bundle)));
    const signatures = rows.map((row) => sign('sha256', row, key));
    const started = performance.now();
    for (const [at, row] of rows.entries()) {
      if (!verify('sha256', row, publicKey, signatures[at])) throw new Error('A signature failed.');
      insert.run(Buffer.concat([row, sign('sha256', row, key), sign('sha256', row, key)]));
    }
    return perSecond(started);
  };
}

function perSecond(started) {
  return (PER_ROUND * 1000) / (performance.now() - started);
}
