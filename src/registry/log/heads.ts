import { createPrivateKey, type KeyObject } from 'node:crypto';
import { keyHint } from '../../trust/keys.js';
import type { TrustedPolicy } from '../../trust/policy-chain.js';
import { readPolicy } from '../../trust/policy.js';
import { readOnly, stateOf } from '../store/hold.js';
import type { Db, State } from '../store/tables.js';
import { entryOf } from './rows.js';

/** The log at one size, with the policy that goes with it. Entries never change, so neither does this. */
export interface Tip extends TrustedPolicy {
  /** The position of the log's first entry. */
  log: number;
  size: number;
  policyIndex: number;
}

/** A tip, with the key that signs it. */
export interface Head extends Tip {
  key: KeyObject;
}

export class Heads {
  #committed: Omit<Head, 'size'> | undefined;

  constructor(private readonly db: Db) {}

  /** The head as of `state`. */
  async at(state: State, db = this.db): Promise<Head> {
    let era = this.#committed;
    if (era?.policy.version !== state.policy_version) {
      if (state.entries === 0) throw readOnly();
      const tip = await this.tipAt(state, db);
      const key = await privateLogKey(db, tip.policy.log.key);
      if (!key) throw readOnly();
      era = { ...tip, key };
      // What a write sees may yet be undone.
      if (db === this.db) this.#committed = era;
    }
    return { ...era, size: state.entries - era.log };
  }

  /** The head as a write sees it. */
  async within(db: Db): Promise<Head> {
    return this.at(await stateOf(db), db);
  }

  /** A restored registry has a tip even if it has lost the key. */
  async tipAt(state: State, db = this.db): Promise<Tip> {
    const { position, log, ...row } = await db
      .selectFrom('policies')
      .innerJoin('entries', 'entries.position', 'policies.position')
      .select(['entries.position', 'log', 'entry'])
      .where('version', '=', state.policy_version)
      .executeTakeFirstOrThrow();
    const { envelope } = entryOf(row);
    return {
      policy: readPolicy(envelope),
      envelope,
      log,
      size: state.entries - log,
      policyIndex: position - log,
    };
  }
}

export async function privateLogKey(db: Db, publicKey: string): Promise<KeyObject | undefined> {
  const row = await db
    .selectFrom('log_keys')
    .select('private_key')
    .where('hint', '=', keyHint(publicKey))
    .executeTakeFirst();
  return row && createPrivateKey(row.private_key);
}

export async function storeLogKey(db: Db, key: KeyObject): Promise<void> {
  const private_key = key.export({ type: 'pkcs8', format: 'pem' }).toString();
  await db
    .insertInto('log_keys')
    .values({ hint: keyHint(key), private_key })
    .execute();
}
