// A database that may not be the whole and only record is held: it extends no log and signs no status.
import { Failure } from '../failure.js';
import { prepared } from './prepared.js';
import type { Db, State } from './tables.js';

export type Hold =
  /** From a backup, or from nothing. Later entries, revocations among them, may be lost. */
  | 'restored'
  /** Restored with every entry, but without the key that signs the log. */
  | 'keyless'
  /** The two ends of a move. Neither serves anything. */
  | 'moved'
  | 'arriving';

const RETRY_SECONDS = 30;

const selectState = prepared((db) => db.selectFrom('state').selectAll());

export async function stateOf(db: Db): Promise<State> {
  return (await selectState(db)).rows[0] ?? lostState();
}

export function lostState(): never {
  throw new Error('The database has lost its state row. Restore it from a backup.');
}

export async function setHold(db: Db, hold: Hold | null, hold_note: string | null = null): Promise<void> {
  await db.updateTable('state').set({ hold, hold_note }).execute();
}

export function readOnly(): Failure {
  return new Failure(
    503,
    'read-only',
    'The registry was restored, and is read-only. Its operator must finish `toolvouch restore`, or the root holders run `toolvouch policy new-log`.',
    RETRY_SECONDS,
  );
}

export function checkNotMoving({ hold }: Pick<State, 'hold'>): void {
  if (hold !== 'moved' && hold !== 'arriving') return;
  const message =
    hold === 'moved'
      ? 'This registry has moved to another database. Run `toolvouch serve` on that one.'
      : 'The move to this database did not finish. Run the same `toolvouch move` again or, if the old registry still serves, move it to an empty database.';
  throw new Failure(503, 'moved', message, RETRY_SECONDS);
}

export function wentBack(): Failure {
  return new Failure(
    503,
    'read-only',
    'The database has lost entries that this replica had seen, so the registry is now read-only. Restart every replica, then see `toolvouch restore --help`.',
    RETRY_SECONDS,
  );
}
