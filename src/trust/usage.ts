// The log commits to usage reports by hash, so that the reports themselves can expire.
import type { KeyObject } from 'node:crypto';
import * as z from 'zod/mini';
import type { Digest } from '../snapshot/snapshot.js';
import type { Entry } from './entry.js';
import { payloadOf, signEnvelope, signersOf } from './envelope.js';
import { MAX_DECISION_BYTES, MAX_REPORTS_PER_COMMITMENT } from './limits.js';
import type { Policy } from './policy.js';
import { Refusal } from './refusal.js';
import * as shape from './shapes.js';
import { encodeStatement, openStatement, readPredicate } from './statement.js';

export interface UsageCommitment {
  organisation: string;
  signedAt: string;
  /** One hash over the reports received since the last commitment, so that the log does not grow with each. */
  batch: Digest;
  /** How many those are. */
  reports: number;
}

const commitmentShape: z.ZodMiniType<UsageCommitment> = z.strictObject({
  organisation: shape.personName,
  signedAt: shape.time,
  batch: shape.digest,
  reports: shape.whole(1, MAX_REPORTS_PER_COMMITMENT),
});

export function signUsageCommitment(commitment: UsageCommitment, logKey: KeyObject): Entry {
  const checked = shape.conform(commitmentShape, commitment, shape.malformed('usage commitment'));
  return { envelope: signEnvelope(encodeStatement('usage', checked), logKey) };
}

export function openUsageCommitment({ envelope }: Entry, policy: Policy): UsageCommitment {
  const commitment = readPredicate(
    openStatement(payloadOf(envelope), MAX_DECISION_BYTES),
    'usage',
    commitmentShape,
  );
  if (signersOf(envelope, [policy.log.key]).length === 0 || commitment.organisation !== policy.organisation) {
    throw new Refusal('invalid', "The usage commitment is not signed by this organisation's log key.");
  }
  return commitment;
}
