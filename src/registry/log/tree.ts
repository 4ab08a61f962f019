// The Merkle tree in the database. Every operation reads O(log n) rows, in one query.
import { signCheckpoint } from '../../log/checkpoint.js';
import { leafHash } from '../../log/hash.js';
import {
  inclusionSubtrees,
  proveInclusion,
  rootAt,
  rootSubtrees,
  type HashOf,
  type Subtree,
} from '../../log/prove.js';
import { CompactRange } from '../../log/range.js';
import { leafOf } from '../../trust/entry.js';
import { readOnly } from '../store/hold.js';
import { prepared } from '../store/prepared.js';
import type { Db } from '../store/tables.js';
import type { Head, Tip } from './heads.js';
import type { Draft } from './rows.js';
import type { EntryRow, LogTables } from './tables.js';

const MAX_LEVELS = 64;
/** Both databases bound the parameters of one query. */
const NODES_PER_QUERY = 10_000;

/** A tree of one size, and the proofs of some of its entries. */
export interface Proofs {
  size: number;
  root: Buffer;
  of(index: number): Buffer[];
}

const selectHashes = prepared((db, log: number, ...nodes: number[]) =>
  db.selectFrom('subtrees').select(['node', 'hash']).where('log', '=', log).where('node', 'in', nodes),
);
const countEntries = prepared((db, entries: number) =>
  db.updateTable('state').set({ entries }).where('hold', 'is', null),
);
const insertEntry = prepared((db, row: EntryRow) => db.insertInto('entries').values(row));
const insertSubtrees = prepared((db, ...rows: LogTables['subtrees'][]) =>
  db.insertInto('subtrees').values(rows),
);

export async function loadHashes(db: Db, log: number, subtrees: Subtree[]): Promise<HashOf> {
  const nodes = [...new Set(subtrees.map(nodeOf))];
  const hashes = new Map<number, Buffer>();
  while (nodes.length > 0) {
    const { rows } = await selectHashes(db, log, ...nodes.splice(0, NODES_PER_QUERY));
    for (const { node, hash } of rows) hashes.set(node, hash);
  }
  return (subtree) => {
    const hash = hashes.get(nodeOf(subtree));
    if (!hash) throw new Error('The database has lost a hash of the log. Restore it from a backup.');
    return hash;
  };
}

export async function loadProofs(db: Db, { log, size }: Tip, indexes: number[]): Promise<Proofs> {
  const hashOf = await loadHashes(db, log, [
    ...rootSubtrees(size),
    ...indexes.flatMap((index) => inclusionSubtrees(index, size)),
  ]);
  return { size, root: rootAt(size, hashOf), of: (index) => proveInclusion(index, size, hashOf) };
}

/** Never inside a write: a checkpoint that is signed and then undone is a fork. */
export function signedCheckpoint({ policy, key }: Head, { size, root }: Proofs): string {
  return signCheckpoint({ origin: policy.log.origin, size, root: root.toString('base64') }, key);
}

/** Inside a write, with the head that the write sees. `edge` saves a query, if it holds `rootSubtrees(size)`. */
export async function append(
  db: Db,
  { log, size }: Pick<Tip, 'log' | 'size'>,
  { entry, columns }: Draft,
  edge?: HashOf,
): Promise<{ row: EntryRow; proofs: Proofs }> {
  const hashOf = edge ?? (await loadHashes(db, log, rootSubtrees(size)));
  const range = new CompactRange(size, rootSubtrees(size).map(hashOf));
  const completed = range.append(leafHash(leafOf(entry)));
  const row = { ...columns, position: log + size, log, entry: Buffer.from(JSON.stringify(entry)) };
  if ((await countEntries(db, row.position + 1)).numAffectedRows === 0n) throw readOnly();
  await insertEntry(db, row);
  await insertSubtrees(
    db,
    ...completed.map((subtree) => ({ log, node: nodeOf(subtree), hash: subtree.hash })),
  );
  // The siblings of the last leaf's ancestors are the edge that it was appended to.
  return {
    row,
    proofs: { size: size + 1, root: range.root(), of: (index) => proveInclusion(index, size + 1, hashOf) },
  };
}

/** Numbered by where it ends, so that one append writes neighbouring rows. */
function nodeOf({ level, index }: Subtree): number {
  return (index + 1) * 2 ** level * MAX_LEVELS + level;
}
