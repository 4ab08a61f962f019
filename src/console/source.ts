// What the pages read. The registry answers from its database, and `toolvouch review` from what it verified.
import type {
  ApprovalQuery,
  ApprovalSummary,
  EntrySummary,
  HistoryQuery,
  Page,
  PageQuery,
  RequestQuery,
  RequestSummary,
  Role,
  ServerSummary,
} from '../client/api/types.js';
import type { Checkpoint } from '../log/checkpoint.js';
import type { SnapshotDiff } from '../snapshot/diff/model.js';
import type { Digest } from '../snapshot/snapshot.js';
import type { Revocation } from '../trust/decision.js';

export interface Source<Shown extends ShownReview = ShownReview> {
  requests(query: RequestQuery): Promise<Page<RequestSummary>>;
  approvals(query: ApprovalQuery): Promise<Page<ApprovalSummary>>;
  servers(query: PageQuery): Promise<Page<ServerSummary>>;
  history(query: HistoryQuery): Promise<Page<ShownEntry>>;
  checkpoint(): Promise<Checkpoint>;
  snapshot(digest: Digest): Promise<Buffer>;
  review(query: ReviewQuery): Promise<Shown>;
}

export interface ShownEntry extends EntrySummary {
  /** Set by `toolvouch review` on an entry that the current policy cannot confirm. */
  unverified?: boolean;
}

export interface ReviewQuery {
  server: string;
  digest: Digest;
  /** With no baseline, so that every item is shown. */
  whole: boolean;
}

export interface ShownReview extends ReviewQuery {
  diff: SnapshotDiff;
  /** False when the registry did not list their tools, so that the diff may lack labels. */
  comparedWithOtherServers: boolean;
  /** The approval that `diff` starts from, unless it is `whole`. */
  baseline?: { digest: Digest; exclude: string[]; expired: boolean };
  request?: RequestSummary;
  /** Of this digest. */
  approvals: ApprovalSummary[];
  /**
   * The terms to start from: those signed for this digest, since only equal terms make a quorum, or else
   * those of the last approval, since an exclusion should not lapse just because the server changed.
   */
  signedTerms?: Pick<ApprovalSummary, 'digest' | 'terms' | 'approvers'>;
  /** Absent when the policy has no rule for the server. */
  quorum?: number;
  ended?: 'revoked' | 'expired';
  /** Of this digest, or of the whole server. */
  revocations: Revocation[];
}

/** Who is looking, and through which of the two consoles. */
export interface Viewer {
  name: string;
  role: Role;
  /** The path under which the pages are served. It ends in a slash. */
  base: string;
  /** Set only by `toolvouch review`, whose forms must send it back. */
  formToken?: string;
  /** The outcome of the viewer's last decision. */
  notice?: string;
}
