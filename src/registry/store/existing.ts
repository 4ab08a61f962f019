// Whether a place holds a registry.
import { existsSync } from 'node:fs';
import { UsageError } from '../../trust/errors.js';
import { stateOf } from './hold.js';
import { placeOf, sqliteFile, type Location } from './location.js';
import { Store } from './store.js';
import type { Db } from './tables.js';

/** Leaves no file behind where there is no registry. */
export async function openExisting(location: Location): Promise<Store | undefined> {
  if (location.data !== undefined && !existsSync(sqliteFile(location.data))) return undefined;
  const store = await Store.open(location);
  if (await isFounded(store.db)) return store;
  await store.close();
  return undefined;
}

export async function isFounded(db: Db): Promise<boolean> {
  const { entries, hold } = await stateOf(db);
  return entries > 0 || hold !== null;
}

export function noRegistry(location: Location): UsageError {
  return new UsageError(
    `There is no registry in ${placeOf(location)}. Run \`toolvouch init\`, or name its place with --data or --database.`,
  );
}
