// What the log holds about each server, in the form that `trust` judges.
import { LRUCache } from 'lru-cache';
import type { Digest } from '../../snapshot/snapshot.js';
import { openEntry } from '../../trust/admission.js';
import type { Policy } from '../../trust/policy.js';
import {
  judge,
  type Circumstances,
  type RevocationRef,
  type SignedApproval,
  type Verdict,
} from '../../trust/quorum.js';
import { Refusal } from '../../trust/refusal.js';
import { MAX_CACHED_SIGNERS } from '../limits.js';
import type { Db } from '../store/tables.js';
import type { Tip } from './heads.js';
import { decisionOf, entryOf, loggedAtOf } from './rows.js';
import type { EntryRow } from './tables.js';

export interface Vote extends SignedApproval {
  position: number;
}

export interface ServerRecord extends Circumstances {
  approvals: Vote[];
  revocations: (RevocationRef & { position: number })[];
}

type Row = Omit<EntryRow, 'entry' | 'search_text' | 'lapses_at' | 'kind'>;

/** For each policy, who holds a key or certificate. The empty name is nobody. */
const holders = new WeakMap<Policy, LRUCache<string, string>>();

export async function recordsOf(
  db: Db,
  head: Tip,
  servers: string[],
  now: Date,
  digest?: Digest,
): Promise<Map<string, ServerRecord>> {
  const records = new Map<string, ServerRecord>(
    servers.map((server) => [server, { policy: head.policy, server, now, approvals: [], revocations: [] }]),
  );
  if (records.size === 0) return records;
  let query = db
    .selectFrom('entries')
    .select([
      'position',
      'log',
      'statement_id',
      'signer',
      'integrated_time',
      'server',
      'digest',
      'verifier_id',
      'decision',
    ])
    .where('server', 'in', [...records.keys()])
    .where('position', '>=', head.log)
    .where('position', '<', head.log + head.size);
  if (digest) query = query.where((eb) => eb.or([eb('digest', '=', digest), eb('digest', 'is', null)]));
  for (const row of (await query.execute()).sort((a, b) => a.position - b.position)) {
    const { position } = row;
    const decision = decisionOf(row);
    const record = records.get(row.server ?? '');
    if (decision?.kind === 'revocation')
      record?.revocations.push({ id: row.statement_id, digest: decision.digest, position });
    if (decision?.kind !== 'approval') continue;
    const approver =
      position > head.log + head.policyIndex ? row.signer : await holderNow(db, head.policy, row);
    if (approver)
      record?.approvals.push({ approver, approval: decision, loggedAt: loggedAtOf(row), position });
  }
  return records;
}

/** With `digest`, it holds only what bears on that digest. */
export async function recordOf(
  db: Db,
  head: Tip,
  server: string,
  now: Date,
  digest?: Digest,
): Promise<ServerRecord> {
  return (await recordsOf(db, head, [server], now, digest)).get(server) as ServerRecord;
}

export async function verdictsOf(
  db: Db,
  head: Tip,
  servers: string[],
  now: Date,
): Promise<(server: string) => Verdict<Vote>> {
  const records = await recordsOf(db, head, servers, now);
  const verdicts = new Map([...records].map(([server, record]) => [server, judge(record)]));
  return (server) => verdicts.get(server) as Verdict<Vote>;
}

/** A later policy may have dropped the signer's key, or renamed its holder. */
async function holderNow(db: Db, policy: Policy, row: Row): Promise<string> {
  const known = holders.get(policy) ?? new LRUCache<string, string>({ max: MAX_CACHED_SIGNERS });
  holders.set(policy, known);
  let holder = known.get(row.verifier_id ?? '');
  if (holder !== undefined) return holder;
  const stored = await db
    .selectFrom('entries')
    .select('entry')
    .where('position', '=', row.position)
    .executeTakeFirstOrThrow();
  try {
    holder = openEntry(entryOf(stored), policy, loggedAtOf(row)).approver;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    holder = '';
  }
  known.set(row.verifier_id ?? '', holder);
  return holder;
}
