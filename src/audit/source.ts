import type { EntryKind } from '../client/api/types.js';
import type { Digest } from '../snapshot/snapshot.js';
import type { BundleJson } from '../trust/bundle.js';
import type { Envelope } from '../trust/envelope.js';
import type { Policy } from '../trust/policy.js';
import type { DecisionStep, Step, UsageStep } from './step.js';
import type { Seal, SealedReport } from './usage/report.js';

export interface StepQuery {
  /** A position. */
  start?: number;
  kinds?: readonly EntryKind[];
  /** Leaves out other servers' decisions. */
  server?: string;
}

/** A registry's record as of one moment, for an export to read as often as it needs. */
export interface RecordSource {
  now: Date;
  /** How many entries there are, in all the logs. */
  size: number;
  policy: Policy;
  /** One signed note for each log, oldest first. The current log key signs them all. */
  checkpoints: string[];
  /** Reports that were committed before this time, in milliseconds, have expired. */
  heldSince: number;
  steps(query?: StepQuery): AsyncIterable<Step>;
  /** The position from which every commitment before `end` was logged at `time` or later. */
  commitmentsFrom(time: number, end: number): Promise<number>;
  /** The hash of an entry's statement. */
  statementAt(position: number): Promise<Digest | undefined>;
  /** In the order given. */
  bundles(steps: DecisionStep[]): Promise<BundleJson[]>;
  /** All of the batch or none. Only a report that is wanted comes with its text. */
  reports(step: UsageStep, isWanted: (seal: Seal) => boolean): AsyncIterable<SealedReport>;
  snapshot(digest: Digest): Promise<Buffer>;
  /** In the order given. */
  snapshots(digests: Digest[]): AsyncIterable<{ digest: Digest; bytes: Buffer }>;
  /** A registry that caught up from a copy may lack a rejection's snapshot. */
  findSnapshot(digest: Digest): Promise<Buffer | undefined>;
  /** Who filed the request, by the registry's own account. */
  requester(server: string, digest: Digest): Promise<string | undefined>;
  sign(payload: Buffer): Envelope;
}
