// The files of an evidence export, and the one spelling of each. The audit spells them again, and compares.
import type { Digest } from '../../snapshot/snapshot.js';
import { trustedRootFor, type BundleJson } from '../../trust/bundle.js';
import type { Policy } from '../../trust/policy.js';
import { entryLine } from '../record.js';
import { coversServer, overlaps, type Scope } from '../scope.js';
import type { DecisionStep, Step } from '../step.js';
import type { Seal, SealedReport } from '../usage/report.js';

export const FILES = {
  entries: 'entries.ndjson',
  policies: 'policies.ndjson',
  bundles: 'bundles.ndjson',
  snapshots: 'snapshots.ndjson',
  reports: 'reports.ndjson',
  checkpoint: 'checkpoint.txt',
  trustedRoot: 'trusted_root.json',
} as const;
export type FileName = (typeof FILES)[keyof typeof FILES];

/** The log key signs it, and it holds the hash of each of the others. */
export const MANIFEST = 'manifest.json';

export function stepLine({ index, kind, loggedAt, entry }: Step): string {
  return entryLine({ index, kind, integratedTime: loggedAt.getTime() / 1000, entry });
}

export function bundleLine({ kind, decision, approver, entry }: DecisionStep, bundle: BundleJson): string {
  const { server, digest } = decision;
  return JSON.stringify({ kind, server, digest, approver, verifier: entry.verifier, bundle });
}

/** The snapshot is quoted, so that any JSON tool gives back its exact bytes. */
export function snapshotLine(digest: Digest, bytes: Buffer): string {
  return JSON.stringify({ digest, text: bytes.toString() });
}

/** `commitment` is the position of the entry that commits to the report. */
export function reportLine(commitment: number, { seal, text }: SealedReport): string {
  return JSON.stringify({ commitment, seal, agentClaim: text });
}

export function trustedRootText(policy: Policy): string {
  return `${JSON.stringify(trustedRootFor(policy), null, 2)}\n`;
}

export function coversReport(scope: Scope, seal: Seal): boolean {
  return coversServer(scope, seal.server) && overlaps(scope, seal.from, seal.to);
}
