import type { Digest, Snapshot } from '../snapshot/snapshot.js';
import type { Terms } from '../snapshot/terms.js';

/** A digest that a quorum approves now, under one set of terms. */
export interface Approved {
  readonly digest: Digest;
  readonly terms: Terms;
  readonly approvers: readonly string[];
  readonly signedAt: Date;
  /** When the quorum is lost. */
  readonly expiresAt: Date;
  /** Parsed from bytes that hash to the digest. The same object for as long as the digest stays approved. */
  readonly snapshot: Snapshot;
}

/** A digest that was approved and no longer is. It only chooses a refusal's code, and never allows anything. */
export interface Ended {
  readonly digest: Digest;
  readonly code: 'revoked' | 'expired';
  /** Present for the newest few, and in observe mode for more of those revoked. */
  readonly snapshot?: Snapshot;
  /** What its approvals excluded. The release is the same however these vary. */
  readonly exclude?: string[];
}

/** What a verified status says of one server. It is replaced, never changed, and only when its content differs. */
export interface Standing {
  /** Newest first. */
  readonly approved: readonly Approved[];
  /** Newest first. */
  readonly ended: readonly Ended[];
  /** Whether a revocation of the whole server stands, with no approval after it. */
  readonly revoked: boolean;
  /** Whether the policy has this server in observe mode now. */
  readonly observing: boolean;
}

/** Where a guard learns one server's standing. */
export interface StandingSource {
  /** The standing at this instant, with no I/O. Undefined when none is fresh, or after a fork. */
  current(): Standing | undefined;
  /** `current()`, or else the cache on disk and one bounded fetch. Rejects with a `Refusal`. */
  load(): Promise<Standing>;
  /** Calls back whenever `current()` changes, by a push or by the passing of time. */
  onChange(listener: () => void): void;
  close(): void;
}
