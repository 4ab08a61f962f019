import { generateKeyPairSync } from 'node:crypto';
import type { LoggedEntry, Page } from '../../client/api/types.js';
import { parseEnvelope, payloadId, payloadOf, type Envelope } from '../../trust/envelope.js';
import { publicPem } from '../../trust/keys.js';
import { checkPolicyInForce, verifyNextPolicy, type TrustedPolicy } from '../../trust/policy-chain.js';
import type { Policy } from '../../trust/policy.js';
import { Hook } from '../hooks.js';
import { MAX_PAGE_BYTES, POLICIES_PER_PAGE } from '../limits.js';
import { closeApprovedRequests } from '../requests/queue.js';
import type { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';
import type { Watcher } from '../store/watcher.js';
import { privateLogKey, storeLogKey, type Head, type Heads } from './heads.js';
import { reviseLapses } from './lapses.js';
import { carryApprovals, checkRevocationsCarried } from './new-log.js';
import { entryOf, plainDraft } from './rows.js';
import { append } from './tree.js';

export class Policies {
  readonly onLogged = new Hook<{ policy: Policy; index: number }>();

  constructor(
    private readonly store: Store,
    private readonly watcher: Watcher,
    private readonly heads: Heads,
    private readonly now: () => number,
  ) {}

  async publish(value: unknown): Promise<LoggedEntry> {
    const envelope = parseEnvelope(value);
    const index = await this.store.write(async (db) => {
      const logged = await db
        .selectFrom('entries')
        .select(['position', 'log'])
        .where('statement_id', '=', payloadId(envelope))
        .where('kind', '=', 'policy')
        .executeTakeFirst();
      return logged ? logged.position - logged.log : this.#enter(db, envelope);
    });
    this.watcher.wake();
    return { index, kind: 'policy', bundle: null };
  }

  /** The private half never leaves the database. It signs nothing until a policy names it. */
  async createLogKey(): Promise<string> {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await this.store.write((db) => storeLogKey(db, privateKey));
    return publicPem(privateKey);
  }

  async after(version: number): Promise<Page<Envelope>> {
    const items = [];
    for (let bytes = 0; bytes < MAX_PAGE_BYTES && items.length < POLICIES_PER_PAGE;) {
      const row = await this.store.db
        .selectFrom('policies')
        .innerJoin('entries', 'entries.position', 'policies.position')
        .select(['version', 'entry'])
        .where('version', '>', version)
        .orderBy('version')
        .limit(1)
        .executeTakeFirst();
      if (!row) return { items, next: null };
      items.push(entryOf(row).envelope);
      bytes += row.entry.length;
      version = row.version;
    }
    return { items, next: String(version) };
  }

  async #enter(db: Db, envelope: Envelope): Promise<number> {
    const now = new Date(this.now());
    const before = await this.heads.within(db);
    const next = verifyNextPolicy(before, envelope);
    const { policy } = next;
    const startsLog = policy.log.origin !== before.policy.log.origin;
    if (startsLog) await checkRevocationsCarried(db, before, policy);
    const index = await appendPolicy(
      db,
      startsLog ? { log: before.log + before.size, size: 0 } : before,
      next,
      now,
    );
    if (startsLog) await carryApprovals(db, before, await this.heads.within(db), now);
    const head = await this.heads.within(db);
    await reviseLapses(db, head, before.policy, now);
    await closeApprovedRequests(db, head, now);
    await this.onLogged.run(db, { policy, index });
    return index;
  }
}

/** Returns its index. The caller has verified it. */
export async function appendPolicy(
  db: Db,
  at: Pick<Head, 'log' | 'size'>,
  trusted: TrustedPolicy,
  now: Date,
): Promise<number> {
  const { policy } = trusted;
  // Either mistake would stop every agent.
  checkPolicyInForce(policy, now);
  await privateLogKey(db, policy.log.key);
  const envelope = { ...trusted.envelope, payload: payloadOf(trusted.envelope).toString('base64') };
  const { row } = await append(db, at, plainDraft('policy', { envelope }, `version ${policy.version}`, now));
  await db.insertInto('policies').values({ version: policy.version, position: row.position }).execute();
  await db.updateTable('state').set({ policy_version: policy.version }).execute();
  return at.size;
}
