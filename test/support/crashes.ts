// Kills replicas during concurrent writes. `audit` then judges the record against all that they acknowledged.
import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { auditEvidence } from '../../src/audit/evidence/audit.js';
import { LogCopy } from '../../src/audit/copy.js';
import { checkExtends } from '../../src/audit/evidence/since.js';
import { Replay } from '../../src/audit/replay.js';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { parseCheckpoint } from '../../src/log/checkpoint.js';
import { placeOptions, saveEvidence, serving } from './operations.js';
import { until } from './cli.js';
import { startRegistry } from './registry.js';

const WRITERS = 6;
const MAX_WRITES_PER_LIFE = 30;

/** Throws if an entry was lost or a checkpoint forked. */
export async function crashAndAudit(t, { kills, replicas, database = {} }) {
  const r = await startRegistry(t, database);
  const digest = await r.file('a', 'one');
  const checkpoint = parseCheckpoint(await r.api.checkpoint());
  // No other process may keep the database open, or SQLite would never have to recover.
  await r.app.close();
  const acknowledged = [];
  const notes = new Set<string>();
  const counts = { kills: 0, unanswered: 0 };
  let serial = 0;
  const nextDecision = () =>
    serial++ % 2
      ? r.sign('approval', `server-${serial}`, digest, { checkpoint, revocations: [] })
      : r.sign('revocation', `server-${serial}`, null, { checkpoint });

  /** Writes until the replica dies. What got no answer is sent again, to the next. */
  async function write(api, unsure, answered) {
    for (;;) {
      const bundle = unsure.pop() ?? (await nextDecision());
      try {
        const logged = await api.submit(bundle);
        acknowledged.push({ index: logged.index, payload: bundle.dsseEnvelope.payload });
        notes.add(logged.bundle.verificationMaterial.tlogEntries[0].inclusionProof.checkpoint.envelope);
        answered();
      } catch (error) {
        if (error.status !== 0) throw error;
        counts.unanswered += 1;
        return void unsure.push(bundle);
      }
    }
  }

  async function read(api) {
    for (let note; (note = await api.checkpoint().catch(() => undefined)); await sleep(5)) notes.add(note);
  }

  async function crashRepeatedly(unsure) {
    while (counts.kills < kills) {
      counts.kills += 1;
      const replica = await serving(t, [...placeOptions(r.location), '--port', '0']);
      const api = new RegistryClient({ url: replica.url, token: r.token });
      let due = randomInt(1, MAX_WRITES_PER_LIFE);
      const writers = Array.from({ length: WRITERS }, () => write(api, unsure, () => (due -= 1)));
      const killed = until(() => due <= 0, 'some writes').then(() => replica.stop('SIGKILL'));
      await Promise.all([...writers, read(api), killed]);
    }
  }

  await Promise.all(Array.from({ length: replicas }, () => crashRepeatedly([])));
  const path = await saveEvidence({ ...(await r.replica()), token: r.token }, join(r.folder, 'evidence.zip'));
  const { entries } = await auditEvidence(path, r.trust);
  await checkAgainst(path, r.trust, acknowledged, notes);
  return { ...counts, acknowledged: acknowledged.length, checkpoints: notes.size, entries: entries.all };
}

/** What `audit --since` does for one checkpoint, for all of them in one pass. */
async function checkAgainst(path, trust, acknowledged, notes) {
  const [copy, replay, payloads] = [await LogCopy.open(path), new Replay(trust), []];
  for await (const { entry } of copy.feed(replay)) payloads.push(entry.envelope.payload);
  copy.close();
  for (const note of notes) checkExtends(replay, note);
  const lost = acknowledged.find(({ index, payload }) => payloads[index] !== payload);
  if (lost) throw new Error(`Entry ${lost.index} was acknowledged, and is not in the log.`);
}
