import { generateKeyPairSync } from 'node:crypto';
import type { LoggedEntry, Page } from '../../client/api/types.js';
import { parseEnvelope, payloadId, payloadOf, type Envelope } from '../../trust/envelope.js';
import { publicPem } from '../../trust/keys.js';
import { verifyRecordedPolicy } from '../../trust/new-log.js';
import { checkPolicyInForce, verifyNextPolicy, type TrustedPolicy } from '../../trust/policy-chain.js';
import { readPolicy, type Policy } from '../../trust/policy.js';
import { Failure } from '../failure.js';
import { Hook } from '../hooks.js';
import { pastJsonBounds } from '../json-bounds.js';
import { DOCUMENT_BOUNDS, MAX_PAGE_BYTES, POLICIES_PER_PAGE } from '../limits.js';
import { closeApprovedRequests } from '../requests/queue.js';
import { readOnly, setHold, stateOf } from '../store/hold.js';
import type { Store } from '../store/store.js';
import type { Db, State } from '../store/tables.js';
import type { Watcher } from '../store/watcher.js';
import { privateLogKey, storeLogKey, type Heads, type Tip } from './heads.js';
import { reviseLapses } from './lapses.js';
import {
  carryApprovals,
  checkFollowsKnownLog,
  checkLossStated,
  checkRevocationsCarried,
  requeueApprovals,
} from './new-log.js';
import { entryOf, plainDraft } from './rows.js';
import { reviseShortfalls } from './shortfalls.js';
import { append } from './tree.js';

type Place = Pick<Tip, 'log' | 'size'>;

const POLICY = { name: 'policy', advice: 'Join rules with patterns.' };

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
    const failure = pastJsonBounds(payloadOf(envelope), DOCUMENT_BOUNDS, POLICY);
    if (failure) throw failure;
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
    const state = await stateOf(db);
    const tip = state.entries > 0 ? await this.heads.tipAt(state, db) : undefined;
    const last = tip ?? lastPolicyOfLost(state);
    const next = readPolicy(envelope);
    if (next.log.origin !== last.policy.log.origin) {
      checkFollowsKnownLog(last.policy, next);
      await this.#startLog(db, state, tip, verifyRecordedPolicy(last, envelope), now);
    } else {
      if (state.hold || !tip) throw readOnly();
      await appendPolicy(db, tip, verifyNextPolicy(tip, envelope), now);
    }
    const head = await this.heads.within(db);
    await reviseLapses(db, head, last.policy, now);
    await reviseShortfalls(db, head, now);
    await closeApprovedRequests(db, head, now);
    await this.onLogged.run(db, { policy: head.policy, index: head.policyIndex });
    return head.policyIndex;
  }

  async #startLog(db: Db, state: State, old: Tip | undefined, next: TrustedPolicy, now: Date): Promise<void> {
    await checkLossStated(db, old, next.policy);
    if (old) await checkRevocationsCarried(db, old, next.policy);
    await setHold(db, null);
    await appendPolicy(db, { log: state.entries, size: 0 }, next, now);
    if (!old) return;
    await requeueApprovals(db, old, now);
    // After a loss, any approval may have been revoked since.
    if (state.hold !== 'restored') await carryApprovals(db, old, await this.heads.within(db), now);
  }
}

/** The caller has verified it. */
export async function appendPolicy(db: Db, at: Place, trusted: TrustedPolicy, now: Date): Promise<void> {
  // Either mistake would stop every agent.
  checkPolicyInForce(trusted.policy, now);
  if (!(await privateLogKey(db, trusted.policy.log.key))) {
    throw new Failure(
      409,
      'conflict',
      'The registry does not hold the log key that the policy names. Have it create a log key, and name that one.',
    );
  }
  const envelope = { ...trusted.envelope, payload: payloadOf(trusted.envelope).toString('base64') };
  await recordPolicy(db, at, { policy: trusted.policy, envelope }, now);
}

export async function recordPolicy(
  db: Db,
  at: Place,
  { policy: { version }, envelope }: TrustedPolicy,
  loggedAt: Date,
): Promise<void> {
  const { row } = await append(db, at, plainDraft('policy', { envelope }, `version ${version}`, loggedAt));
  await db.insertInto('policies').values({ version, position: row.position }).execute();
  await db.updateTable('state').set({ policy_version: version }).execute();
}

function lastPolicyOfLost({ hold_note }: State): TrustedPolicy {
  const envelope = parseEnvelope(JSON.parse(hold_note ?? 'null'));
  return { policy: readPolicy(envelope), envelope };
}
