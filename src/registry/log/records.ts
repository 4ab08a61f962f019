// What the log holds about each server, in the form that `trust` judges.
import type { SelectQueryBuilder } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { Digest } from '../../snapshot/snapshot.js';
import { holderUnder } from '../../trust/holder.js';
import type { Policy } from '../../trust/policy.js';
import { judge, type Circumstances, type SignedApproval, type Verdict } from '../../trust/quorum.js';
import type { RevocationRef } from '../../trust/revocation.js';
import { MAX_CACHED_SIGNERS } from '../limits.js';
import { prepared } from '../store/prepared.js';
import type { Db, Tables } from '../store/tables.js';
import type { Tip } from './heads.js';
import { decisionOf, entryOf, loggedAtOf } from './rows.js';
import type { EntryRow } from './tables.js';

export interface StoredApproval extends SignedApproval {
  position: number;
}

export interface ServerRecord extends Circumstances {
  approvals: StoredApproval[];
  revocations: (RevocationRef & { position: number })[];
}

type Row = Pick<EntryRow, 'position' | 'verifier_id' | 'integrated_time'>;

/** For each policy, who holds a key or certificate. The empty name is nobody. */
const holders = new WeakMap<Policy, LRUCache<string, string>>();

const COLUMNS = [
  'position',
  'statement_id',
  'signer',
  'integrated_time',
  'server',
  'verifier_id',
  'decision',
] as const;
type Decisions = SelectQueryBuilder<Tables, 'entries', Pick<EntryRow, (typeof COLUMNS)[number]>>;

const decisionsOn = (db: Db, from: number, to: number, ...servers: string[]): Decisions =>
  db
    .selectFrom('entries')
    .select(COLUMNS)
    .where('server', 'in', servers)
    .where('position', '>=', from)
    .where('position', '<', to);
const selectOfServers = prepared(decisionsOn);
const selectOfDigest = prepared((db, digest: Digest, from: number, to: number, ...servers: string[]) =>
  decisionsOn(db, from, to, ...servers).where((eb) =>
    eb.or([eb('digest', '=', digest), eb('digest', 'is', null)]),
  ),
);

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
  const among = [head.log, head.log + head.size, ...records.keys()] as const;
  const { rows } = await (digest ? selectOfDigest(db, digest, ...among) : selectOfServers(db, ...among));
  for (const row of rows.sort((a, b) => a.position - b.position)) {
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
): Promise<(server: string) => Verdict<StoredApproval>> {
  const records = await recordsOf(db, head, servers, now);
  const verdicts = new Map([...records].map(([server, record]) => [server, judge(record)]));
  return (server) => verdicts.get(server) as Verdict<StoredApproval>;
}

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
  holder = holderUnder(policy, entryOf(stored), loggedAtOf(row));
  known.set(row.verifier_id ?? '', holder);
  return holder;
}
