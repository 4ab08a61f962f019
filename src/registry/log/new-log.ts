// What passes from one log to the next. The old log's entries stay in the database.
import { rootAt, rootSubtrees } from '../../log/prove.js';
import { admit } from '../../trust/admission.js';
import { citedCheckpoints, uncarried, type Carried } from '../../trust/new-log.js';
import type { Policy } from '../../trust/policy.js';
import { judge } from '../../trust/quorum.js';
import { Refusal } from '../../trust/refusal.js';
import { openEntry } from '../../trust/verify-bundle.js';
import { Failure } from '../failure.js';
import { ROWS_PER_SCAN } from '../limits.js';
import type { Db } from '../store/tables.js';
import type { Tip } from './heads.js';
import { recordsOf, type StoredApproval } from './records.js';
import { decisionDraft, entryOf, loggedAtOf, type Draft } from './rows.js';
import { append, loadHashes } from './tree.js';

/** A backup may be older than a whole log. */
export function checkFollowsKnownLog(last: Policy, next: Policy): void {
  if (next.version <= last.version + 1 || next.log.previous?.checkpoint.origin === last.log.origin) return;
  throw new Failure(
    409,
    'conflict',
    'The policy follows a log that this registry never had. Restore a newer backup, or run `toolvouch restore --from-scratch`.',
  );
}

/** Otherwise no audit would ever accept the record again, and no later backup would restore. */
export async function checkLossStated(db: Db, old: Tip | undefined, next: Policy): Promise<void> {
  if (old ? await citesWhatIsKept(db, old, next) : next.log.previous?.kept === null) return;
  throw new Failure(
    409,
    'conflict',
    'The policy does not state what this registry kept of the previous log. Draft it again with `toolvouch policy new-log`.',
  );
}

/** A policy may have been drafted before a loss, and be published after it. */
async function citesWhatIsKept(db: Db, old: Tip, next: Policy): Promise<boolean> {
  for (const cited of citedCheckpoints(next)) {
    if (cited.origin !== old.policy.log.origin || cited.size > old.size) continue;
    const hashOf = await loadHashes(db, old.log, rootSubtrees(cited.size));
    if (rootAt(cited.size, hashOf).toString('base64') === cited.root) return true;
  }
  return false;
}

export function revocationsOf(db: Db, { log }: Tip): Promise<(Carried & { position: number })[]> {
  return db
    .selectFrom('entries')
    .select(['position', 'statement_id as id', 'server', 'digest'])
    .where('kind', '=', 'revocation')
    .where('position', '>=', log)
    .orderBy('position')
    .$narrowType<{ server: string }>()
    .execute();
}

export async function checkRevocationsCarried(db: Db, old: Tip, next: Policy): Promise<void> {
  const [missing] = uncarried(await revocationsOf(db, old), next);
  if (!missing) return;
  throw new Failure(
    409,
    'conflict',
    `A policy that starts a new log must carry every revocation, and this one lacks entry ${missing.position - old.log}. Draft it again.`,
  );
}

/** Enters again the approvals that stand under the new policy, so that no agent stops. */
export async function carryApprovals(db: Db, old: Tip, head: Tip, now: Date): Promise<void> {
  let { size } = head;
  for await (const { position } of standing(db, old, head.policy, now)) {
    const draft = await readmit(db, position, head.policy);
    if (draft) await append(db, { log: head.log, size: size++ }, draft);
  }
}

/** Puts all that stood back in the queue, for a person to judge. What is then carried leaves it again. */
export async function requeueApprovals(db: Db, old: Tip, now: Date): Promise<void> {
  for await (const { approval } of standing(db, old, old.policy, now)) {
    await db
      .updateTable('requests')
      .set({ state: 'pending' })
      .where('digest', '=', approval.digest)
      .where('server', '=', approval.server)
      .where('state', '=', 'approved')
      .execute();
  }
}

/** The old log, as `policy` judges it. */
async function* standing(db: Db, old: Tip, policy: Policy, now: Date): AsyncGenerator<StoredApproval> {
  const servers = (await db.selectFrom('servers').select('server').execute()).map(({ server }) => server);
  const view = { ...old, policy, policyIndex: old.size };
  while (servers.length > 0) {
    for (const record of (await recordsOf(db, view, servers.splice(0, ROWS_PER_SCAN), now)).values()) {
      const { approved, partial } = judge(record);
      yield* [...approved, ...partial].flatMap(({ approvals }) => approvals);
    }
  }
}

/** It keeps its time, on which a certificate's validity and a signer's retirement depend. */
async function readmit(db: Db, position: number, policy: Policy): Promise<Draft | undefined> {
  const row = await db
    .selectFrom('entries')
    .selectAll()
    .where('position', '=', position)
    .executeTakeFirstOrThrow();
  const loggedAt = loggedAtOf(row);
  try {
    const signed = openEntry(entryOf(row), policy, loggedAt);
    admit(signed, { policy, now: loggedAt, revocations: [], requesters: [], rootAt: undefined });
    return decisionDraft(signed, policy, loggedAt);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
