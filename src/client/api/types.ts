// What the registry's HTTP API exchanges. Nothing here is verified: what is signed is typed `unknown`.
import type { Digest } from '../../snapshot/snapshot.js';
import type { Terms } from '../../snapshot/terms.js';

export const ROLES = ['agent', 'approver', 'auditor', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const ENTRY_KINDS = ['policy', 'approval', 'rejection', 'revocation'] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

export const REQUEST_SOURCES = ['capture', 'guard'] as const;
export type RequestSource = (typeof REQUEST_SOURCES)[number];

export const REQUEST_STATES = ['pending', 'approved', 'rejected'] as const;
export type RequestState = (typeof REQUEST_STATES)[number];

/** `partial` is short of its quorum. */
export const APPROVAL_STATES = ['approved', 'partial'] as const;
export type ApprovalState = (typeof APPROVAL_STATES)[number];

export interface Page<T> {
  items: T[];
  /** The cursor of the next page. */
  next: string | null;
}

export interface PageQuery {
  search?: string;
  cursor?: string;
  limit?: number;
}

export interface SubjectQuery extends PageQuery {
  server?: string;
  digest?: string;
}

export interface RequestQuery extends SubjectQuery {
  /** `pending` when left out. */
  state?: RequestState | 'any';
}

export interface ApprovalQuery extends SubjectQuery {
  state?: ApprovalState;
  /** An ISO time. With it, the soonest expiry comes first. */
  expiresBefore?: string;
}

export interface HistoryQuery extends SubjectQuery {
  kind?: EntryKind;
}

export interface StatusUpdate {
  status: unknown;
  /** The size of the log that `consistency` starts from. */
  from: number;
  /** Base64 hashes that prove the status's checkpoint to extend the log of size `from`. */
  consistency: string[];
}

export interface FiledRequest {
  server: string;
  digest: Digest;
  state: RequestState;
}

export interface RequestSummary extends FiledRequest {
  /** The name of the token that first filed it. */
  requester: string;
  source: RequestSource;
  count: number;
  firstSeenAt: string;
  lastSeenAt: string;
}

/** The standing approvals of one digest under one set of terms. */
export interface ApprovalSummary {
  server: string;
  digest: Digest;
  terms: Terms;
  state: ApprovalState;
  approvers: string[];
  /** How many approvers the policy asks for. */
  quorum: number;
  signedAt: string;
  /** When the quorum is lost or, short of one, when the next approval lapses. */
  expiresAt: string;
}

export interface ServerSummary {
  server: string;
  /** How many digests are approved now. */
  approved: number;
  /** How many requests wait. */
  pending: number;
}

export interface EntrySummary {
  index: number;
  kind: EntryKind;
  /** Null for a policy. */
  server: string | null;
  digest: Digest | null;
  signer: string;
  reason: string;
  loggedAt: string;
}

export interface LoggedEntry {
  index: number;
  kind: EntryKind;
  /** With its inclusion proof. */
  bundle: unknown;
}

export interface TokenRequest {
  name: string;
  role: Role;
  expiresInSeconds?: number;
}

export interface TokenSummary {
  id: string;
  name: string;
  role: Role;
  createdAt: string;
  expiresAt: string;
  revokedAt: string | null;
}

export interface IssuedToken extends TokenSummary {
  /** Shown once: the registry keeps only its hash. */
  token: string;
}
