// What approvers sign.
import * as z from 'zod/mini';
import type { Checkpoint } from '../log/checkpoint.js';
import { MAX_ITEMS, MAX_NAME_LENGTH } from '../snapshot/limits.js';
import type { Digest } from '../snapshot/snapshot.js';
import type { Terms } from '../snapshot/terms.js';
import { UsageError } from './errors.js';
import { MAX_DECISION_BYTES, MAX_REASON_LENGTH, MAX_TICKET_LENGTH } from './limits.js';
import * as shape from './shapes.js';
import { encodeStatement, openStatement, readPredicate } from './statement.js';

interface DecisionBase {
  organisation: string;
  server: string;
  reason: string;
  signedAt: string;
  /** The newest that the signer had verified. */
  checkpoint: Checkpoint;
  ticket?: string;
}

export interface Approval extends DecisionBase {
  kind: 'approval';
  digest: Digest;
  expiresAt: string;
  terms: Terms;
  /** The ids of the revocations in scope that the signer saw. */
  revocations: Digest[];
  requester?: string;
}

export interface Rejection extends DecisionBase {
  kind: 'rejection';
  digest: Digest;
}

export interface Revocation extends DecisionBase {
  kind: 'revocation';
  /** Null for the whole server. */
  digest: Digest | null;
}

export type Decision = Approval | Rejection | Revocation;

/** An item's id or an allowance: a kind, and a name as the server gave it. */
const sortedIds = shape
  .list(shape.text(2 * MAX_NAME_LENGTH), MAX_ITEMS)
  .check(
    z.refine((ids) => ids.every((id, at) => (ids[at - 1] ?? '') < id), 'must be sorted, with no repeats'),
  );

const base = {
  organisation: shape.personName,
  server: shape.serverName,
  reason: shape.text(MAX_REASON_LENGTH),
  signedAt: shape.time,
  checkpoint: shape.checkpoint,
  ticket: z.optional(shape.text(MAX_TICKET_LENGTH)),
};

const decisionShape: z.ZodMiniType<Decision> = z.discriminatedUnion('kind', [
  z
    .strictObject({
      ...base,
      kind: z.literal('approval'),
      digest: shape.digest,
      expiresAt: shape.time,
      terms: z.strictObject({
        exclude: sortedIds,
        onDrift: z.enum(['halt', 'isolate']),
        match: z.enum(['subset', 'exact']),
        refresh: z.union([z.enum(['full', 'lists']), z.number().check(z.positive())]),
        allow: sortedIds,
      }),
      revocations: z.array(shape.digest),
      requester: z.optional(shape.text(MAX_TICKET_LENGTH)),
    })
    .check(
      z.refine((it) => Date.parse(it.signedAt) < Date.parse(it.expiresAt), 'must expire after it is signed'),
    ),
  z.strictObject({ ...base, kind: z.literal('rejection'), digest: shape.digest }),
  z.strictObject({ ...base, kind: z.literal('revocation'), digest: z.nullable(shape.digest) }),
]);

export function encodeDecision(decision: Decision): Buffer {
  const fail = (fault: string): UsageError =>
    new UsageError(`The ${decision.kind} cannot be signed: ${fault}.`);
  const payload = encodeStatement(decision.kind, shape.conform(decisionShape, decision, fail));
  if (payload.length > MAX_DECISION_BYTES) throw fail(`it is larger than ${MAX_DECISION_BYTES} bytes`);
  return payload;
}

export function parseDecision(payload: Buffer): Decision {
  const statement = openStatement(payload, MAX_DECISION_BYTES);
  const decision = readPredicate(statement, statement.kind, decisionShape);
  if (decision.kind !== statement.kind)
    throw shape.malformed('decision')('its kind and predicate type differ');
  return decision;
}
