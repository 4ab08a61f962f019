import type { Digest } from '../../snapshot/snapshot.js';
import type { Use } from '../use.js';

export interface UseCount extends Omit<Use, 'digest'> {
  digest: Digest | null;
  count: number;
  firstAt: string;
  lastAt: string;
}

/** A run is one guard's stretch of activity. Its id and the sequence number name a report, however often it is sent. */
export interface UsageReport {
  server: string;
  host: string;
  run: string;
  sequence: number;
  /** `closed` is the run's last report. `overflowed` holds no counts, and says that the spool dropped reports. */
  end: 'open' | 'closed' | 'overflowed';
  startedAt: string;
  writtenAt: string;
  counts: UseCount[];
}
