import { createPrivateKey, type KeyObject } from 'node:crypto';
import { keyHint } from '../../trust/keys.js';
import type { TrustedPolicy } from '../../trust/policy-chain.js';
import { readPolicy } from '../../trust/policy.js';
import { Failure } from '../failure.js';
import type { Db, State } from '../store/tables.js';
import { entryOf } from './rows.js';

/** The log at one size, with the policy and the key that go with it. Entries never change, so neither does this. */
export interface Head extends TrustedPolicy {
  /** The position of the log's first entry. */
  log: number;
  size: number;
  policyIndex: number;
  key: KeyObject;
}

export class Heads {
  #committed: Omit<Head, 'size'> | undefined;

  constructor(private readonly db: Db) {}

  /** The head as of `state`. */
  async at(state: State, db = this.db): Promise<Head> {
    let era = this.#committed;
    if (era?.policy.version !== state.policy_version) {
      era = await load(db, state.policy_version);
      // What a write sees may yet be undone.
      if (db === this.db) this.#committed = era;
    }
    return { ...era, size: state.entries - era.log };
  }

  /** The head as a write sees it. */
  async within(db: Db): Promise<Head> {
    return this.at(await db.selectFrom('state').selectAll().executeTakeFirstOrThrow(), db);
  }
}

export async function privateLogKey(db: Db, publicKey: string): Promise<KeyObject> {
  const row = await db
    .selectFrom('log_keys')
    .select('private_key')
    .where('hint', '=', keyHint(publicKey))
    .executeTakeFirst();
  if (row) return createPrivateKey(row.private_key);
  throw new Failure(
    409,
    'conflict',
    'The registry does not hold the log key that the policy names. Have it create a log key, and name that one.',
  );
}

export async function storeLogKey(db: Db, key: KeyObject): Promise<void> {
  const private_key = key.export({ type: 'pkcs8', format: 'pem' }).toString();
  await db
    .insertInto('log_keys')
    .values({ hint: keyHint(key), private_key })
    .execute();
}

async function load(db: Db, version: number): Promise<Omit<Head, 'size'>> {
  const row = await db
    .selectFrom('policies')
    .innerJoin('entries', 'entries.position', 'policies.position')
    .select(['entries.position', 'log', 'entry'])
    .where('version', '=', version)
    .executeTakeFirstOrThrow();
  const { envelope } = entryOf(row);
  const policy = readPolicy(envelope);
  return {
    policy,
    envelope,
    log: row.log,
    policyIndex: row.position - row.log,
    key: await privateLogKey(db, policy.log.key),
  };
}
