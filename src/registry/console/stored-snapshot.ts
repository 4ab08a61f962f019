import type { Digest, Snapshot } from '../../snapshot/snapshot.js';
import { readSnapshot } from '../requests/snapshots.js';
import type { Db } from '../store/tables.js';
import { MAX_COMPARED_BYTES } from './limits.js';

/** The bytes were checked when they were filed. One that is too large for the registry to work on is not parsed. */
export async function storedSnapshot(
  db: Db,
  digest: Digest,
): Promise<{ bytes: Buffer; snapshot?: Snapshot }> {
  const bytes = await readSnapshot(db, digest);
  return bytes.length > MAX_COMPARED_BYTES
    ? { bytes }
    : { bytes, snapshot: JSON.parse(bytes.toString()) as Snapshot };
}
