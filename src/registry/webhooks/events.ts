// What receivers are told. No event holds text from a server.
import type { RequestSource } from '../../client/api/types.js';
import type { Digest } from '../../snapshot/snapshot.js';
import type { Decided } from '../log/decisions.js';
import { lapseOf } from '../log/rows.js';
import type { RequestRow } from '../requests/tables.js';

interface Subject {
  server: string;
  digest: Digest;
}

interface Signature {
  approver: string;
  reason: string;
  ticket?: string;
  index: number;
}

export type Event =
  | { type: 'request.created'; data: Subject & { requester: string; source: RequestSource } }
  | { type: 'approval.logged'; data: Subject & Signature & { approved: boolean; expiresAt: string } }
  | { type: 'rejection.logged'; data: Subject & Signature }
  | { type: 'revocation.logged'; data: { server: string; digest: Digest | null } & Signature }
  | { type: 'policy.logged'; data: { version: number; expiresAt: string; index: number } }
  | Warning
  | { type: 'webhook.test'; data: { webhook: string } };

export type Warning =
  | {
      type: 'approval.expiring';
      data: Subject & { approvers: string[]; expiresAt: string; newerDigest: Digest | null };
    }
  | { type: 'policy.expiring'; data: { version: number; expiresAt: string } };

export function requestEvent({ server, digest, requester, source }: RequestRow): Event {
  return { type: 'request.created', data: { server, digest, requester, source } };
}

export function decisionEvent({ decision, approver, index, approved, policy }: Decided): Event {
  const signed = {
    server: decision.server,
    approver,
    reason: decision.reason,
    ticket: decision.ticket,
    index,
  };
  switch (decision.kind) {
    case 'approval': {
      const expiresAt = new Date(lapseOf(decision, policy) ?? 0).toISOString();
      return { type: 'approval.logged', data: { ...signed, digest: decision.digest, approved, expiresAt } };
    }
    case 'rejection':
      return { type: 'rejection.logged', data: { ...signed, digest: decision.digest } };
    case 'revocation':
      return { type: 'revocation.logged', data: { ...signed, digest: decision.digest } };
  }
}
