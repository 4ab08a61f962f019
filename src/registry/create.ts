import { createPrivateKey, type KeyObject } from 'node:crypto';
import type { Envelope } from '../trust/envelope.js';
import { UsageError } from '../trust/errors.js';
import { verifyFirstPolicy } from '../trust/policy-chain.js';
import { storeLogKey } from './log/heads.js';
import { appendPolicy } from './log/policies.js';
import { isFounded, openExisting } from './store/existing.js';
import { placeOf, type Location } from './store/location.js';
import { Store } from './store/store.js';
import { insertToken, type NewToken } from './tokens/tokens.js';

/** All that a registry is ever given: no root key, no approver's key and no token. */
export interface Founding {
  /** A private key, or its PEM form. */
  logKey: KeyObject | string;
  policy: Envelope;
  tokens: NewToken[];
}

export async function createRegistry(
  location: Location,
  { logKey, policy, tokens }: Founding,
): Promise<void> {
  const trusted = verifyFirstPolicy(policy);
  const now = new Date();
  const store = await Store.open(location);
  try {
    await store.write(async (db) => {
      if (await isFounded(db)) {
        throw new UsageError(
          `There is already a registry in ${placeOf(location)}. Run \`toolvouch serve\`, or name another place.`,
        );
      }
      await storeLogKey(db, typeof logKey === 'string' ? createPrivateKey(logKey) : logKey);
      await appendPolicy(db, { log: 0, size: 0 }, trusted, now);
      for (const token of tokens) await insertToken(db, token, now.getTime());
    });
  } finally {
    await store.close();
  }
}

export async function registryExists(location: Location): Promise<boolean> {
  const store = await openExisting(location);
  await store?.close();
  return store !== undefined;
}
