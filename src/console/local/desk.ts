// What a reviewer was shown, and the decisions that they may therefore sign.
import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { registryOf } from '../../client/api/from-home.js';
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import type { RequestSummary } from '../../client/api/types.js';
import type { Home } from '../../client/home.js';
import { fetchStatusToRevoke, type FreshStatus } from '../../client/status/fresh.js';
import { draftApproval, draftRejection, draftRevocation, type Grounds } from '../../signing/drafts.js';
import type { Signer } from '../../signing/signer.js';
import { decide, type Outcome } from '../../signing/submit.js';
import type { SnapshotDiff } from '../../snapshot/diff/model.js';
import type { Digest } from '../../snapshot/snapshot.js';
import type { Terms } from '../../snapshot/terms.js';
import type { Decision } from '../../trust/decision.js';
import { MAX_OPEN_REVIEWS } from '../limits.js';
import { PageError } from '../respond.js';
import type { PagePosition } from '../review/page.js';
import type { VerifiedReview, VerifiedSource } from './verified-source.js';

export interface Reviewer {
  name: string;
  signer: Signer;
}

/** One page of a review, as it was served. */
export interface Showing {
  id: string;
  review: VerifiedReview;
  /** The first page of its diff that was never served. */
  unseenPage: number | undefined;
  /** For a new server: those on which the last new server was approved. A change needs its own. */
  offered: Grounds | undefined;
}

type Subject = Pick<RequestSummary, 'server' | 'digest'>;

export class Desk {
  readonly #showings = new LRUCache<string, Showing>({ max: MAX_OPEN_REVIEWS });
  readonly #pagesSeen = new WeakMap<SnapshotDiff, Set<number>>();
  readonly #passed = new Set<string>();
  #lastGrounds: Grounds | undefined;

  constructor(
    private readonly home: Home,
    private readonly source: VerifiedSource,
    private readonly approver: Reviewer,
  ) {}

  show(review: VerifiedReview, { page, pages }: PagePosition): Showing {
    const seen = (this.#pagesSeen.get(review.diff) ?? new Set<number>()).add(page);
    this.#pagesSeen.set(review.diff, seen);
    const unseenPage = Array.from({ length: pages }, (_, index) => index + 1).find(
      (number) => !seen.has(number),
    );
    const showing = {
      id: randomUUID(),
      review,
      unseenPage,
      offered: isNewServer(review) ? this.#lastGrounds : undefined,
    };
    this.#showings.set(showing.id, showing);
    return showing;
  }

  /** A form names what it decides only by this id, so it cannot name anything that was not shown. */
  showing(id: string): Showing {
    const showing = this.#showings.get(id);
    if (showing) return showing;
    throw new PageError(
      409,
      'That page is too old, or was already decided, so nothing was signed. Open it again.',
    );
  }

  async approve(
    { id, review, unseenPage }: Showing,
    choices: Grounds & { terms: Terms; seconds?: number },
  ): Promise<Outcome> {
    if (unseenPage !== undefined)
      throw new PageError(409, `Read page ${unseenPage} of the diff first. Nothing was signed.`);
    const known = new Set(review.status.revocations.map((revocation) => revocation.id));
    // The diff left out what its baseline vouched for, and a revocation may have ended that baseline.
    if (
      (await this.source.status(review.server)).revocations.some((revocation) => !known.has(revocation.id))
    ) {
      throw new PageError(
        409,
        'This server had a revocation while you read, so nothing was signed. Open the request again.',
      );
    }
    const outcome = await this.#decideShown(id, review, draftApproval(review, choices));
    if (isNewServer(review)) this.#lastGrounds = { reason: choices.reason, ticket: choices.ticket };
    return outcome;
  }

  async reject({ id, review, offered }: Showing, grounds: Grounds): Promise<Outcome> {
    if (grounds.reason === offered?.reason)
      throw new PageError(
        400,
        'A rejection needs a reason of its own, so nothing was signed. Go back and give one.',
      );
    return this.#decideShown(id, review, draftRejection(review.status, review.digest, grounds));
  }

  async revoke(server: string, digest: Digest | null, grounds: Grounds): Promise<Outcome> {
    const status = await fetchStatusToRevoke({ server, home: this.home });
    return this.#sign(status, draftRevocation(status, digest, grounds));
  }

  pass({ server, digest }: Subject): void {
    this.#passed.add(`${server} ${digest}`);
  }

  /** The first waiting request that this approver has not decided, skipped or signed before. */
  async next(): Promise<{ request: Subject; left: number; isAll: boolean } | undefined> {
    const registry = registryOf(this.home);
    let cursor: string | undefined;
    do {
      const { items, next } = await registry.requests({ cursor, limit: MAX_PAGE_ITEMS });
      const waiting = items.filter(
        ({ server, digest, approvers }) =>
          !this.#passed.has(`${server} ${digest}`) && !approvers.includes(this.approver.name),
      );
      const [request] = waiting;
      if (request) return { request, left: waiting.length, isAll: next === null };
      cursor = next ?? undefined;
    } while (cursor !== undefined);
    this.#passed.clear();
    return undefined;
  }

  async #decideShown(id: string, review: VerifiedReview, decision: Decision): Promise<Outcome> {
    const outcome = await this.#sign(review.status, decision);
    this.#showings.delete(id);
    this.pass(review);
    return outcome;
  }

  #sign(status: FreshStatus, decision: Decision): Promise<Outcome> {
    return decide(this.home, status, decision, this.approver.signer);
  }
}

function isNewServer({ baseline, status }: VerifiedReview): boolean {
  return baseline === undefined && status.revocations.length === 0;
}
