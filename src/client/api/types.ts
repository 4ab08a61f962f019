// What the registry's HTTP API exchanges. Nothing here is verified: what is signed is typed `unknown`.
import type { Digest } from '../../snapshot/snapshot.js';
import type { Terms } from '../../snapshot/terms.js';

export const ROLES = ['agent', 'approver', 'auditor', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const ENTRY_KINDS = ['policy', 'approval', 'rejection', 'revocation', 'usage'] as const;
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
  /** Who has approved it so far, under the terms that most of them chose. */
  approvers: string[];
  /** How many approvers the policy asks for. Null when it lets nobody approve the server. */
  quorum: number | null;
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
  /** Null unless it is a decision. */
  server: string | null;
  digest: Digest | null;
  signer: string;
  reason: string;
  loggedAt: string;
}

export interface StoredEntry {
  index: number;
  kind: EntryKind;
  /** In seconds. */
  integratedTime: number;
  entry: unknown;
}

export interface LoggedEntry {
  index: number;
  kind: EntryKind;
  /** A decision's Sigstore bundle, with its inclusion proof. Null for the other kinds. */
  bundle: unknown;
}

export interface ProvedEntry extends StoredEntry, LoggedEntry {
  /** A signed note. */
  checkpoint: string;
  proof: string[];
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

/** The current log, for a policy that starts the next. A registry that lost its whole record has no checkpoint. */
export interface Handover {
  policyVersion: number;
  checkpoint: { origin: string; size: number; root: string } | null;
  revocations: { id: Digest; server: string; digest: Digest | null }[];
}
