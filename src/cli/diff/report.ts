import type { SnapshotDiff } from '../../snapshot/diff/model.js';
import type { Digest } from '../../snapshot/snapshot.js';

/** The outcome of one check, for a CI system. */
export interface DriftReport {
  server: string;
  /** Absent when the server could not be reached. */
  digest?: Digest;
  /** Absent when the check passed. */
  refusal?: { code: string; message: string };
  diff?: SnapshotDiff;
  /** The file of the repository to which SARIF results are attached. */
  file: string;
}
