// Checks a database as an auditor checks an export, and then that what it would serve agrees with its entries.
import { isDeepStrictEqual } from 'node:util';
import { Replay } from '../../audit/replay.js';
import type { Step } from '../../audit/step.js';
import { CompactRange } from '../../log/range.js';
import { leafHash } from '../../log/hash.js';
import { digestOf } from '../../snapshot/snapshot.js';
import { Refusal } from '../../trust/refusal.js';
import type { Trust } from '../../trust/trust-file.js';
import { ROWS_PER_SCAN } from '../limits.js';
import { pageOfRows } from '../log/reading.js';
import { decisionDraft, decisionOf, storedEntry } from '../log/rows.js';
import { logsBefore, type LogSpan } from '../log/spans.js';
import type { EntryRow } from '../log/tables.js';
import { loadHashes } from '../log/tree.js';
import { stateOf } from '../store/hold.js';
import type { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';

const JUDGED_COLUMNS = ['statement_id', 'signer', 'server', 'digest', 'verifier_id'] as const;

/** `db` is a transaction of `store`. Without `trust`, nothing vouches for the first policy. */
export async function verifyRecord(store: Store, db: Db, trust: Trust | undefined): Promise<void> {
  const { entries, policy_version } = await stateOf(db);
  const { count } = await db
    .selectFrom('entries')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('position', '<', entries)
    .executeTakeFirstOrThrow();
  if (count !== entries) throw damaged('Some entries are missing.');
  const replay = new Replay(trust);
  for (const span of await logsBefore(db, entries)) await verifyLog(db, span, replay);
  if (replay.position !== entries) throw damaged('Some entries are missing.');
  if (entries > 0) {
    replay.chain.checkPinned();
    if (policy_version !== replay.chain.current.policy.version)
      throw damaged("The policy in force is not the log's last.");
  }
  const snapshots = { name: 'snapshots', columns: ['digest', 'bytes'], bytes: ['bytes'] };
  for await (const { digest, bytes } of store.rowsOf(db, snapshots)) {
    if (digestOf(bytes as Buffer) !== digest) throw damaged('A snapshot does not match its digest.');
  }
}

async function verifyLog(db: Db, span: LogSpan, replay: Replay): Promise<void> {
  const range = new CompactRange();
  while (range.size < span.size) {
    const start = span.log + range.size;
    const rows = await pageOfRows(db, start, Math.min(start + ROWS_PER_SCAN, span.log + span.size));
    const subtrees = rows.flatMap((row) => {
      if (!agrees(row, replay.take(storedEntry(row))))
        throw damaged(`What the database notes of position ${row.position} does not match its entry.`);
      return range.append(leafHash(replay.lastLeaf));
    });
    const stored = await loadHashes(db, span.log, subtrees);
    if (!subtrees.every((subtree) => stored(subtree).equals(subtree.hash)))
      throw damaged("The log's stored hashes do not match its entries.");
  }
}

/** Statuses are chosen and judged by these columns, so a wrong one could hide a revocation. */
function agrees(row: EntryRow, step: Step): boolean {
  if (step.kind === 'policy' || step.kind === 'usage') return row.decision === null;
  const { columns } = decisionDraft(step, step.policy, step.loggedAt);
  return (
    JUDGED_COLUMNS.every((name) => row[name] === columns[name]) &&
    isDeepStrictEqual(decisionOf(row), decisionOf(columns))
  );
}

function damaged(fault: string): Refusal {
  return new Refusal('invalid', `${fault} Nothing was changed. Restore an earlier backup.`);
}
