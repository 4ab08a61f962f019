// Enters approvals, rejections and revocations. `trust` decides whether they may enter.
import type { LoggedEntry } from '../../client/api/types.js';
import { rootAt, rootSubtrees } from '../../log/prove.js';
import type { Digest } from '../../snapshot/snapshot.js';
import { admit } from '../../trust/admission.js';
import { loggedBundle } from '../../trust/bundle.js';
import { checkLateEntry } from '../../trust/new-log.js';
import type { Policy } from '../../trust/policy.js';
import { judge } from '../../trust/quorum.js';
import { openSubmission, type Signed } from '../../trust/verify-bundle.js';
import { Failure } from '../failure.js';
import { Hook } from '../hooks.js';
import { addServer, requestOf, closeRequest } from '../requests/queue.js';
import { hasSnapshot, missingSnapshot } from '../requests/snapshots.js';
import { prepared } from '../store/prepared.js';
import type { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';
import type { Watcher } from '../store/watcher.js';
import type { Head, Heads } from './heads.js';
import { dropEndedLapses } from './lapses.js';
import { recordOf } from './records.js';
import { decisionDraft, storedEntry } from './rows.js';
import { noteShortfalls } from './shortfalls.js';
import type { EntryRow } from './tables.js';
import { append, loadHashes, loadProofs, signedCheckpoint, type Proofs } from './tree.js';

export interface Decided extends Signed {
  index: number;
  loggedAt: Date;
  policy: Policy;
  /** For an approval, whether its digest now has a quorum. */
  approved: boolean;
}

export class Decisions {
  /** Runs once for each decision, and not for a retry. */
  readonly onLogged = new Hook<Decided>();

  constructor(
    private readonly store: Store,
    private readonly watcher: Watcher,
    private readonly heads: Heads,
    private readonly now: () => number,
  ) {}

  /** `seen` is any recent head. The signature is checked against it before the write, where it holds up no other. */
  async submit(bundle: unknown, seen: Head): Promise<LoggedEntry> {
    const now = new Date(this.now());
    const opened = openSubmission(bundle, seen.policy, now);
    const { head, row, proofs } = await this.store.write(async (db) => {
      const head = await this.heads.within(db);
      const signed =
        head.policy.version === seen.policy.version ? opened : openSubmission(bundle, head.policy, now);
      return {
        head,
        ...((await loggedBefore(db, head, signed)) ?? (await this.#enter(db, head, signed, now))),
      };
    });
    this.watcher.wake();
    const stored = storedEntry(row);
    const logged = loggedBundle(
      { ...stored, proof: proofs.of(stored.index) },
      signedCheckpoint(head, proofs),
      head.key,
    );
    return { index: stored.index, kind: stored.kind, bundle: logged };
  }

  async #enter(db: Db, head: Head, signed: Signed, now: Date): Promise<{ row: EntryRow; proofs: Proofs }> {
    const { decision, approver } = signed;
    const { server, digest, checkpoint } = decision;
    const { policy } = head;
    const citedSize = Math.min(checkpoint.size, head.size);
    const hashOf = await loadHashes(db, head.log, [...rootSubtrees(head.size), ...rootSubtrees(citedSize)]);
    const record = await recordOf(db, head, server, now, digest ?? undefined);
    const request = digest ? await requestOf(db, server, digest) : undefined;
    admit(signed, {
      policy,
      now,
      revocations: record.revocations,
      requesters: request ? [request.requester] : [],
      rootAt: citedSize === checkpoint.size ? rootAt(citedSize, hashOf).toString('base64') : undefined,
    });
    // What the previous log held was carried when this one began.
    checkLateEntry(signed, policy, false);
    if (!request) {
      if (decision.kind === 'rejection') {
        throw new Failure(404, 'not-found', 'There is no such request to reject. Run `toolvouch requests`.');
      }
      if (decision.kind === 'approval' && !(await hasSnapshot(db, decision.digest)))
        throw missingSnapshot(decision.digest);
      await addServer(db, server);
    }

    const entered = await append(db, head, decisionDraft(signed, policy, now), hashOf);
    const before = judge(record);
    const { position } = entered.row;
    if (decision.kind === 'approval')
      record.approvals.push({ approver, approval: decision, loggedAt: now, position });
    if (decision.kind === 'revocation') record.revocations.push({ id: signed.id, digest, position });
    const after = judge(record);
    await dropEndedLapses(db, before, after);
    await noteShortfalls(db, { ...head, size: head.size + 1 }, [server], now);
    const approved = decision.kind === 'approval' && after.approved.length > 0;
    if (request && approved) await closeRequest(db, request, 'approved');
    if (request && decision.kind === 'rejection') await closeRequest(db, request, 'rejected');
    await this.onLogged.run(db, { ...signed, index: head.size, loggedAt: now, policy, approved });
    return entered;
  }
}

const selectStatement = prepared((db, id: Digest, signer: string, log: number) =>
  db
    .selectFrom('entries')
    .selectAll()
    .where('statement_id', '=', id)
    .where('signer', '=', signer)
    .where('log', '=', log),
);

async function loggedBefore(
  db: Db,
  head: Head,
  { id, approver }: Signed,
): Promise<{ row: EntryRow; proofs: Proofs } | undefined> {
  const [row] = (await selectStatement(db, id, approver, head.log)).rows;
  return row && { row, proofs: await loadProofs(db, head, [row.position - row.log]) };
}
