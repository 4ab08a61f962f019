// Where a stream of events goes on from. It names the entry before it, so that a changed history cannot pass unseen.
import type { Digest } from '../../snapshot/snapshot.js';
import { UsageError } from '../../trust/errors.js';
import type { RecordSource } from '../source.js';

export interface Cursor {
  /** Of the first entry that is still to be told. */
  position: number;
  /** In milliseconds. Gaps that had shown by then have been told. */
  time: number;
}

export function formatCursor({ position, time }: Cursor, before: Digest): string {
  return `${position}.${time}.${before.slice(-12)}`;
}

export async function cursorAtEnd(source: RecordSource): Promise<string> {
  const last = (await source.statementAt(source.size - 1)) as Digest;
  return formatCursor({ position: source.size, time: source.now.getTime() }, last);
}

export async function parseCursor(text: string, source: RecordSource): Promise<Cursor> {
  const [, position, time] = /^([1-9]\d{0,13})\.(\d{1,14})\.[0-9a-f]{12}$/.exec(text.trim()) ?? [];
  if (!position) throw new UsageError('That is not a cursor. Give the one that the last export printed.');
  const cursor = { position: Number(position), time: Number(time) };
  const before = await source.statementAt(cursor.position - 1);
  if (before && formatCursor(cursor, before) === text.trim()) return cursor;
  throw new UsageError(
    "The cursor names an entry that this registry's log does not hold. If it was restored from a backup, export again from the start.",
  );
}
