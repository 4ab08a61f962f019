// The record: every entry of every log that the registry has kept, in order.
import * as z from 'zod/mini';
import { ENTRY_KINDS, type EntryKind } from '../client/api/types.js';
import type { Entry } from '../trust/entry.js';
import { envelopeShape } from '../trust/envelope.js';
import { messageOf } from '../trust/errors.js';
import { Refusal } from '../trust/refusal.js';
import { conform, whole } from '../trust/shapes.js';

export interface RecordedEntry {
  /** In its own log. A policy that starts a new log has index 0 again. */
  index: number;
  kind: EntryKind;
  /** In seconds. */
  integratedTime: number;
  entry: Entry;
}

/** The end of the year 9999. */
const LAST_SECOND = 253_402_300_799;

const recordedShape: z.ZodMiniType<RecordedEntry> = z.compile(
  z.strictObject({
    index: whole(0),
    kind: z.enum(ENTRY_KINDS),
    integratedTime: whole(0, LAST_SECOND),
    entry: z.strictObject({ envelope: envelopeShape, verifier: z.optional(z.string()) }),
  }),
);

/** The one spelling of an entry, with no line end. */
export function entryLine({ index, kind, integratedTime, entry }: RecordedEntry): string {
  const { payloadType, payload, signatures } = entry.envelope;
  const envelope = { payloadType, payload, signatures: signatures.map(({ sig }) => ({ sig })) };
  return JSON.stringify({ index, kind, integratedTime, entry: { envelope, verifier: entry.verifier } });
}

export function parseEntry(value: unknown): RecordedEntry {
  return conform(recordedShape, value, (fault) => unsound(`It is not a log entry: ${fault}.`));
}

export function parseEntryLine(line: string): RecordedEntry {
  const recorded = parseEntry(parseJson(line));
  if (entryLine(recorded) !== line) throw unsound('Its line has been edited.');
  return recorded;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw unsound('It is not JSON.');
  }
}

export function unsound(message: string): Refusal {
  return new Refusal('invalid', message);
}

/** Puts `place` in front of a refusal's message. */
export function refusalAt(place: string, error: unknown): unknown {
  if (!(error instanceof Refusal)) return error;
  return new Refusal(error.code === 'forked' ? 'forked' : 'invalid', `${place} ${messageOf(error)}`, {
    cause: error,
  });
}

export function loggedAt({ integratedTime }: Pick<RecordedEntry, 'integratedTime'>): Date {
  return new Date(integratedTime * 1000);
}
