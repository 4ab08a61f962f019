import { hash } from 'node:crypto';
import type { EntryKind, StoredEntry } from '../../client/api/types.js';
import type { Signed } from '../../trust/verify-bundle.js';
import { expiryOf } from '../../trust/authority.js';
import type { Decision } from '../../trust/decision.js';
import type { Entry } from '../../trust/entry.js';
import { payloadId } from '../../trust/envelope.js';
import type { Policy } from '../../trust/policy.js';
import { ruleFor } from '../../trust/rules.js';
import type { EntryRow } from './tables.js';

/** An entry that is ready to be appended. */
export interface Draft {
  entry: Entry;
  columns: Omit<EntryRow, 'position' | 'log' | 'entry'>;
}

export function decisionDraft(
  { entry, decision, approver, id }: Omit<Signed, 'dedupeKey'>,
  policy: Policy,
  loggedAt: Date,
): Draft {
  const { kind, server, digest, reason, ticket } = decision;
  return {
    entry,
    columns: {
      kind,
      statement_id: id,
      signer: approver,
      integrated_time: secondsOf(loggedAt),
      server,
      digest,
      verifier_id: hash('sha256', entry.verifier ?? ''),
      lapses_at: lapseOf(decision, policy),
      // PostgreSQL's text holds no NUL.
      search_text: [reason, ticket].join(' ').toLowerCase().toWellFormed().replaceAll('\0', ' '),
      decision: Buffer.from(JSON.stringify(decision)),
    },
  };
}

/** For what the root keys or the log key sign. */
export function plainDraft(
  kind: Exclude<EntryKind, Decision['kind']>,
  entry: Entry,
  summary: string,
  loggedAt: Date,
): Draft {
  return {
    entry,
    columns: {
      kind,
      statement_id: payloadId(entry.envelope),
      signer: kind === 'policy' ? 'root keys' : 'log key',
      integrated_time: secondsOf(loggedAt),
      server: null,
      digest: null,
      verifier_id: null,
      lapses_at: null,
      search_text: summary,
      decision: null,
    },
  };
}

export function lapseOf(decision: Decision, policy: Policy): number | null {
  if (decision.kind !== 'approval') return null;
  const rule = ruleFor(policy, decision.server);
  return rule ? expiryOf(decision, rule) : 0;
}

export function entryOf(row: Pick<EntryRow, 'entry'>): Entry {
  return JSON.parse(row.entry.toString()) as Entry;
}

export function decisionOf(row: Pick<EntryRow, 'decision'>): Decision | undefined {
  return row.decision ? (JSON.parse(row.decision.toString()) as Decision) : undefined;
}

export function loggedAtOf(row: Pick<EntryRow, 'integrated_time'>): Date {
  return new Date(row.integrated_time * 1000);
}

export function storedEntry(row: EntryRow): StoredEntry & { entry: Entry } {
  return {
    index: row.position - row.log,
    kind: row.kind,
    integratedTime: row.integrated_time,
    entry: entryOf(row),
  };
}

function secondsOf(time: Date): number {
  return Math.floor(time.getTime() / 1000);
}
