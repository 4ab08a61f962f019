// A backup is a sealed file: a heading, then every batch, each as compressed JSON. Either database restores it.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { MIGRATIONS } from '../../../migrations/index.js';
import { UsageError } from '../../trust/errors.js';
import { noRegistry, openExisting } from '../store/existing.js';
import { checkNotMoving, stateOf } from '../store/hold.js';
import type { Location } from '../store/location.js';
import { batchesOf, type Batch } from './batches.js';
import { MAX_FRAME_BYTES } from './limits.js';
import { seal, unseal } from './sealed-file.js';

interface Heading {
  schema: number;
}

type Encoded = Record<string, string | number | null | [base64: string]>;

/** Returns how many entries it holds. The file appears only once it is whole and on disk. */
export async function backUp(location: Location, path: string, passphrase: string): Promise<number> {
  if (existsSync(path))
    throw new UsageError(`${path} already exists, and a backup replaces nothing. Name another file.`);
  const store = await openExisting(location);
  if (!store) throw noRegistry(location);
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    return await store.readAtOnce(async (db) => {
      const state = await stateOf(db);
      checkNotMoving(state);
      const contents = seal(framesOf(batchesOf(store, db)), passphrase);
      await writeFile(partial, contents, { flag: 'wx', mode: 0o600, flush: true });
      await rename(partial, path);
      return state.entries;
    });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    throw syscall
      ? new Error(`Cannot write ${path} (${code ?? syscall}). Check its folder, and the free space.`)
      : error;
  } finally {
    await rm(partial, { force: true });
    await store.close();
  }
}

export async function* readBackup(path: string, passphrase: string): AsyncGenerator<Batch> {
  let heading: Heading | undefined;
  for await (const frame of unseal(path, passphrase)) {
    const value: unknown = JSON.parse(inflateRawSync(frame, { maxOutputLength: MAX_FRAME_BYTES }).toString());
    if (heading) yield decode(value as { table: string; rows: Encoded[] });
    else heading = checked(value as Heading);
  }
}

async function* framesOf(batches: AsyncIterable<Batch>): AsyncGenerator<Buffer> {
  const frameOf = (value: object): Buffer => deflateRawSync(JSON.stringify(value), { level: 1 });
  yield frameOf({ schema: MIGRATIONS.length } satisfies Heading);
  for await (const { table, rows } of batches) {
    const encoded = mapValues(rows, (value) => (Buffer.isBuffer(value) ? [value.toString('base64')] : value));
    yield frameOf({ table, rows: encoded });
  }
}

function decode({ table, rows }: { table: string; rows: Encoded[] }): Batch {
  return {
    table,
    rows: mapValues(rows, (value) => (Array.isArray(value) ? Buffer.from(value[0], 'base64') : value)),
  };
}

function mapValues<From, To>(
  rows: Record<string, From>[],
  convert: (value: From) => To,
): Record<string, To>[] {
  return rows.map((row) =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name, convert(value)])),
  );
}

function checked(heading: Heading): Heading {
  if (heading.schema === MIGRATIONS.length) return heading;
  throw new UsageError(
    `The backup has schema ${heading.schema}, and this release has ${MIGRATIONS.length}. Restore it with the release that made it.`,
  );
}
