// A restore is one write, so a failed one leaves nothing. It ends held, unless the log is known to be complete.
import { LogCopy } from '../../audit/copy.js';
import type { Replay } from '../../audit/replay.js';
import type { Checkpoint } from '../../log/checkpoint.js';
import { UsageError } from '../../trust/errors.js';
import type { TrustedPolicy } from '../../trust/policy-chain.js';
import { Refusal } from '../../trust/refusal.js';
import type { Trust } from '../../trust/trust-file.js';
import { Heads, privateLogKey, type Tip } from '../log/heads.js';
import { isFounded } from '../store/existing.js';
import { checkNotMoving, setHold, stateOf, type Hold } from '../store/hold.js';
import { placeOf, type Location } from '../store/location.js';
import { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';
import { newToken } from '../tokens/secret.js';
import { insertToken } from '../tokens/tokens.js';
import { readBackup } from './backup.js';
import { loadBatches } from './batches.js';
import { catchUp } from './catch-up.js';
import { verifyRecord } from './verify.js';

/** What the operator's machine has verified of the organisation. */
export interface Known {
  trust: Trust;
  policy: TrustedPolicy | undefined;
  checkpoints: readonly Checkpoint[];
}

export interface Sources {
  backup?: { path: string; passphrase: string };
  /** `complete` is the operator's word that nothing was logged after the copy. */
  copy?: { path: string; complete: boolean };
  known?: Known;
}

export interface Restored {
  entries: number;
  hold: Hold | null;
  /** An admin's, where no backup brought any. */
  token?: string;
}

/** With neither a backup nor a copy, the registry has only the last policy that is known. */
export async function restore(location: Location, sources: Sources): Promise<Restored> {
  const store = await Store.open(location);
  try {
    return await store.writeAtLength(async (db) => {
      const { backup, copy, known } = sources;
      const isNew = await checkPlace(db, location, sources);
      if (backup) {
        await loadBatches(db, readBackup(backup.path, backup.passphrase));
        // The root keys may be newer than the backup. A copy links the two, and is itself checked against them.
        await verifyRecord(store, db, copy ? undefined : known?.trust);
      }
      const token = isNew && !backup ? await addAdmin(db) : undefined;
      if (copy) await setHold(db, await holdAfterCopy(db, copy, known));
      else await setHold(db, 'restored', backup ? (await stateOf(db)).hold_note : lastPolicyText(known));
      const { entries, hold } = await stateOf(db);
      return { entries, hold, token };
    });
  } finally {
    await store.close();
  }
}

/** Returns whether the place is empty. */
async function checkPlace(db: Db, location: Location, { backup, copy, known }: Sources): Promise<boolean> {
  const state = await stateOf(db);
  checkNotMoving(state);
  const isNew = !(await isFounded(db));
  if (!isNew && (backup || !copy || !state.hold)) {
    throw new UsageError(
      `There is already a registry in ${placeOf(location)}, and a restore replaces none. Name an empty place with --data or --database.`,
    );
  }
  if (state.entries === 0 && !backup && !known) {
    throw new UsageError(
      "With no backup, only trust.json can vouch for the record. Run this on a machine that has joined, such as an admin's.",
    );
  }
  return isNew;
}

async function holdAfterCopy(
  db: Db,
  { path, complete }: NonNullable<Sources['copy']>,
  known: Known | undefined,
): Promise<Hold | null> {
  const copy = await LogCopy.open(path);
  try {
    await setHold(db, null);
    const replay = await catchUp(db, copy, known?.trust);
    if (!complete) return 'restored';
    checkComplete(replay, await new Heads(db).tipAt(await stateOf(db)), known);
    return (await privateLogKey(db, replay.chain.current.policy.log.key)) ? null : 'keyless';
  } finally {
    copy.close();
  }
}

/** Nothing can prove that a copy is complete, but any of these shows that it is not. */
function checkComplete(replay: Replay, tip: Tip, known: Known | undefined): void {
  const { log, chain } = replay;
  const incomplete = (fault: string): Refusal =>
    new Refusal(
      'forked',
      `The copy is not complete: ${fault}. Nothing was changed. Use a newer copy, or leave out --complete.`,
    );
  if (log.origin !== tip.policy.log.origin || log.size < tip.size)
    throw incomplete(`it has ${replay.position} entries, and ends before the backup does`);
  if (!known) return;
  const version = known.policy?.policy.version ?? known.trust.minPolicyVersion;
  if (version > chain.current.policy.version) throw incomplete(`this machine has seen policy ${version}`);
  const beyond = known.checkpoints.find((seen) => seen.origin === log.origin && !log.extends(seen));
  if (beyond)
    throw incomplete(`this machine has seen a checkpoint of ${beyond.size} entries that it does not hold`);
}

function lastPolicyText(known: Known | undefined): string {
  if (known?.policy) return JSON.stringify(known.policy.envelope);
  throw new UsageError('This machine remembers no policy. Run this on one that has approved something.');
}

async function addAdmin(db: Db): Promise<string> {
  const { token, hash } = newToken();
  await insertToken(db, { name: 'recovery', role: 'admin', hash }, Date.now());
  return token;
}
