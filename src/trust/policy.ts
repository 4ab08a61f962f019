// What the root keys sign.
import type { KeyObject } from 'node:crypto';
import { newOrigin, type Checkpoint } from '../log/checkpoint.js';
import type { JsonObject } from '../snapshot/json.js';
import type { Digest } from '../snapshot/snapshot.js';
import { payloadOf, type Envelope } from './envelope.js';
import { UsageError } from './errors.js';
import { publicPem } from './keys.js';
import {
  DEFAULT_APPROVAL_SECONDS,
  DEFAULT_EXPORTED_STATUS_SECONDS,
  DEFAULT_POLICY_SECONDS,
  DEFAULT_STATUS_SECONDS,
  MAX_POLICY_BYTES,
} from './limits.js';
import { policyShape } from './policy-shape.js';
import { conform } from './shapes.js';
import { encodeStatement, openStatement, readPredicate } from './statement.js';

export interface Roots {
  threshold: number;
  keys: string[];
}

/** One person, however many keys and identities they hold. */
export interface Approver {
  name: string;
  keys: string[];
  identities: { issuer: string; subject: string }[];
  /** Approvals signed and logged before this time stand. */
  retiredAt?: string;
  /** None of their approvals stands. */
  compromised?: boolean;
}

export interface Rule {
  /** A pattern. The first rule that matches a server applies. */
  servers: string;
  approvers: string[];
  quorum: number;
  maxApprovalSeconds: number;
  requesterMayApprove: boolean;
}

export interface PreviousLog {
  checkpoint: Checkpoint;
  /** What the registry still held of that log, where it differs, or null for nothing. The audit tells a loss from a rewrite by it. */
  kept?: Checkpoint | null;
  revocations: { id: Digest; server: string; digest: Digest | null }[];
}

export interface Policy {
  organisation: string;
  version: number;
  signedAt: string;
  expiresAt: string;
  roots: Roots;
  /** Approvals signed under the previous log count for as long as the policy cites it. */
  log: { origin: string; key: string; previous?: PreviousLog };
  approvers: Approver[];
  rules: Rule[];
  observe: { servers: string; until: string }[];
  statusSeconds: number;
  exportedStatusSeconds: number;
  /** `trustedRoot` is a Sigstore trusted root. Only its certificate authorities and CT logs are used. */
  keyless?: { fulcioUrl: string; trustedRoot: JsonObject };
}

export function firstPolicy(founding: {
  organisation: string;
  rootKey: KeyObject | string;
  logKey: KeyObject | string;
  approver: { name: string; key: KeyObject | string };
  now: Date;
}): Policy {
  const { organisation, rootKey, logKey, approver, now } = founding;
  return checkPolicy({
    organisation,
    version: 1,
    signedAt: now.toISOString(),
    expiresAt: new Date(now.getTime() + DEFAULT_POLICY_SECONDS * 1000).toISOString(),
    roots: { threshold: 1, keys: [publicPem(rootKey)] },
    log: { origin: newOrigin(organisation), key: publicPem(logKey) },
    approvers: [{ name: approver.name, keys: [publicPem(approver.key)], identities: [] }],
    rules: [
      {
        servers: '*',
        approvers: [approver.name],
        quorum: 1,
        maxApprovalSeconds: DEFAULT_APPROVAL_SECONDS,
        requesterMayApprove: true,
      },
    ],
    observe: [],
    statusSeconds: DEFAULT_STATUS_SECONDS,
    exportedStatusSeconds: DEFAULT_EXPORTED_STATUS_SECONDS,
  } satisfies Policy);
}

/** For a policy that a person wrote. */
export function checkPolicy(value: unknown): Policy {
  return conform(policyShape, value, (fault) => new UsageError(`The policy is not valid: ${fault}.`));
}

export function encodePolicy(policy: Policy): Buffer {
  const payload = encodeStatement('policy', checkPolicy(policy));
  if (payload.length > MAX_POLICY_BYTES) {
    throw new UsageError(
      `The policy is larger than ${MAX_POLICY_BYTES / 2 ** 20} MiB. Join rules with patterns.`,
    );
  }
  return payload;
}

/** What an envelope claims, with its signatures unchecked. */
export function readPolicy(envelope: Envelope): Policy {
  return readPredicate(openStatement(payloadOf(envelope), MAX_POLICY_BYTES), 'policy', policyShape);
}
