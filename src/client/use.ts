import type { Digest } from '../snapshot/snapshot.js';
import type { RefusalCode } from '../trust/refusal.js';

/** One ruling of a guard. It holds no arguments and no results. */
export interface Use {
  /** The id of an approved item. Empty when the request named none, or named one that no approval holds. */
  item: string;
  /** The approval that applied, if one did. */
  digest: Digest | undefined;
  outcome: 'allowed' | RefusalCode;
  /** Observe mode let a refusal through. */
  observed: boolean;
}

export interface UseRecorder {
  /** Runs on every dispatch, so it only counts in memory. It never throws. */
  record(use: Use): void;
  /** Saves what is not yet reported, within a bounded time. It never rejects. */
  close(): Promise<void>;
}
