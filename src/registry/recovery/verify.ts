// Checks a database as an auditor checks an export, and then that what it would serve agrees with its entries.
import { Replay } from '../../audit/replay.js';
import { CompactRange } from '../../log/range.js';
import { leafHash } from '../../log/hash.js';
import { digestOf } from '../../snapshot/snapshot.js';
import { leafOf, type Entry } from '../../trust/entry.js';
import { Refusal } from '../../trust/refusal.js';
import type { Trust } from '../../trust/trust-file.js';
import { ROWS_PER_SCAN } from '../limits.js';
import { entriesFrom } from '../log/reading.js';
import { logsBefore, type LogSpan } from '../log/spans.js';
import { loadHashes } from '../log/tree.js';
import { stateOf } from '../store/hold.js';
import type { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';

/** `db` is a transaction of `store`. Without `trust`, nothing vouches for the first policy. */
export async function verifyRecord(store: Store, db: Db, trust: Trust | undefined): Promise<void> {
  const { entries } = await stateOf(db);
  const replay = new Replay(trust);
  for (const span of await logsBefore(db, entries)) await verifyLog(db, span, replay);
  if (replay.position !== entries) throw damaged('Some entries are missing.');
  if (entries > 0) replay.chain.checkPinned();
  const snapshots = { name: 'snapshots', columns: ['digest', 'bytes'], bytes: ['bytes'] };
  for await (const { digest, bytes } of store.rowsOf(db, snapshots)) {
    if (digestOf(bytes as Buffer) !== digest) throw damaged('A snapshot does not match its digest.');
  }
}

async function verifyLog(db: Db, span: LogSpan, replay: Replay): Promise<void> {
  const range = new CompactRange();
  while (range.size < span.size) {
    const { items } = await entriesFrom(db, span, range.size, ROWS_PER_SCAN);
    if (items.length === 0) throw damaged('Some entries are missing.');
    const subtrees = items.flatMap((item) => {
      const entry = item.entry as Entry;
      replay.take({ ...item, entry });
      return range.append(leafHash(leafOf(entry)));
    });
    const stored = await loadHashes(db, span.log, subtrees);
    if (!subtrees.every((subtree) => stored(subtree).equals(subtree.hash)))
      throw damaged("The log's stored hashes do not match its entries.");
  }
}

function damaged(fault: string): Refusal {
  return new Refusal('invalid', `${fault} Nothing was changed. Restore an earlier backup.`);
}
