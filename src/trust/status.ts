// The registry's answer for one server. It names no reader, so one signed copy serves every guard.
import type { KeyObject } from 'node:crypto';
import * as z from 'zod/mini';
import { encodeHashes } from '../log/hash.js';
import type { BundleJson } from './bundle.js';
import { envelopeShape, parseEnvelope, payloadOf, signEnvelope, type Envelope } from './envelope.js';
import { MAX_STATUS_APPROVALS, MAX_STATUS_BYTES, STATUS_ROOM_BYTES } from './limits.js';
import * as shape from './shapes.js';
import { encodeStatement, openStatement, readPredicate } from './statement.js';

export interface StatusContent {
  organisation: string;
  server: string;
  issuedAt: Date;
  /** A signed note. */
  checkpoint: string;
  policy: { envelope: Envelope; index: number; proof: readonly Buffer[] };
  /** Proved under the same checkpoint, the most needed first. */
  approvals: readonly BundleJson[];
  /** Every revocation of the server in this log. */
  revocations: readonly Envelope[];
}

/** A status as it came, with nothing but its form checked. It holds no expiry: the policy sets that. */
export interface ClaimedStatus {
  envelope: Envelope;
  organisation: string;
  server: string;
  issuedAt: string;
  checkpoint: string;
  policy: { envelope: Envelope; index: number; proof: string[] };
  approvals: unknown[];
  /** Their payloads, in base64. */
  revocations: string[];
}

const statusShape: z.ZodMiniType<Omit<ClaimedStatus, 'envelope'>> = z.strictObject({
  organisation: shape.personName,
  server: shape.serverName,
  issuedAt: shape.time,
  checkpoint: z.string(),
  policy: z.strictObject({ envelope: envelopeShape, index: shape.whole(0), proof: shape.proof }),
  approvals: shape.list(z.unknown(), MAX_STATUS_APPROVALS),
  revocations: z.array(z.string()),
});

export function signStatus(content: StatusContent, logKey: KeyObject): Envelope {
  const { organisation, server, issuedAt, checkpoint, policy, approvals, revocations } = content;
  const revoked = revocations.map(({ payload }) => payload);
  const status: Omit<ClaimedStatus, 'envelope'> = {
    organisation,
    server,
    issuedAt: issuedAt.toISOString(),
    checkpoint,
    policy: { envelope: policy.envelope, index: policy.index, proof: encodeHashes(policy.proof) },
    approvals: fitting(approvals, STATUS_ROOM_BYTES - JSON.stringify(revoked).length),
    revocations: revoked,
  };
  return signEnvelope(encodeStatement('status', status), logKey);
}

/** A status too large to read would carry no revocation either, so approvals give way. */
function fitting(approvals: readonly BundleJson[], room: number): BundleJson[] {
  return approvals.slice(0, MAX_STATUS_APPROVALS).filter((bundle) => {
    const { length } = JSON.stringify(bundle);
    if (length > room) return false;
    room -= length;
    return true;
  });
}

export function readStatus(value: unknown): ClaimedStatus {
  const envelope = parseEnvelope(value);
  return {
    envelope,
    ...readPredicate(openStatement(payloadOf(envelope), MAX_STATUS_BYTES), 'status', statusShape),
  };
}
