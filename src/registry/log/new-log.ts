// What passes from one log to the next. The old log's entries stay in the database.
import { admit, openEntry } from '../../trust/admission.js';
import type { Policy } from '../../trust/policy.js';
import { judge } from '../../trust/quorum.js';
import { Refusal } from '../../trust/refusal.js';
import { Failure } from '../failure.js';
import { ROWS_PER_SCAN } from '../limits.js';
import type { Db } from '../store/tables.js';
import type { Head } from './heads.js';
import { recordsOf } from './records.js';
import { decisionDraft, entryOf, loggedAtOf, type Draft } from './rows.js';
import { append } from './tree.js';

/** One that is left behind would revive the approvals that it ended. */
export async function checkRevocationsCarried(db: Db, old: Head, next: Policy): Promise<void> {
  const carried = new Set(
    next.log.previous?.revocations.map(({ id, server, digest }) => [id, server, digest].join()),
  );
  const held = await db
    .selectFrom('entries')
    .select(['position', 'statement_id', 'server', 'digest'])
    .where('kind', '=', 'revocation')
    .where('position', '>=', old.log)
    .execute();
  const missing = held.find(
    ({ statement_id, server, digest }) => !carried.has([statement_id, server, digest].join()),
  );
  if (!missing) return;
  throw new Failure(
    409,
    'conflict',
    `A policy that starts a new log must carry every revocation, and this one lacks entry ${missing.position - old.log}. Draft it again.`,
  );
}

/** Enters again the approvals that stand under the new policy, so that no agent stops. */
export async function carryApprovals(db: Db, old: Head, head: Head, now: Date): Promise<void> {
  const servers = (await db.selectFrom('servers').select('server').execute()).map(({ server }) => server);
  // The old log, as the new policy judges it.
  const view = { ...old, policy: head.policy, policyIndex: old.size };
  let { size } = head;
  while (servers.length > 0) {
    for (const record of (await recordsOf(db, view, servers.splice(0, ROWS_PER_SCAN), now)).values()) {
      const { approved, partial } = judge(record);
      for (const { position } of [...approved, ...partial].flatMap(({ approvals }) => approvals)) {
        const draft = await readmit(db, position, head.policy);
        if (draft) await append(db, { log: head.log, size: size++ }, draft);
      }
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
