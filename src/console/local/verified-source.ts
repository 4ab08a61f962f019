// The pages of `toolvouch review`. The registry's listings only say where to look: what is shown comes from
// signed statuses and proved entries. A request has nothing to verify but its snapshot's hash.
import { registryOf } from '../../client/api/from-home.js';
import type { RegistryClient } from '../../client/api/registry-client.js';
import type {
  ApprovalQuery,
  ApprovalSummary,
  HistoryQuery,
  Page,
  PageQuery,
  RequestQuery,
  RequestSummary,
  ServerSummary,
} from '../../client/api/types.js';
import type { Home } from '../../client/home.js';
import { fetchPolicy, fetchSnapshot, fetchStatus, type FreshStatus } from '../../client/status/fresh.js';
import type { Checkpoint } from '../../log/checkpoint.js';
import { otherServersIfListed } from '../../signing/review.js';
import { canonical } from '../../snapshot/json.js';
import type { Digest } from '../../snapshot/snapshot.js';
import { checkpointUnder } from '../../trust/inclusion.js';
import { Refusal } from '../../trust/refusal.js';
import { ruleFor } from '../../trust/rules.js';
import { approvalsIn, Reviews } from '../review/reviews.js';
import type { ShownReview, ReviewQuery, ShownEntry, Source } from '../source.js';
import { verifiedEntries } from './verified-entries.js';

export interface VerifiedReview extends ShownReview {
  /** The status from which the page was made, and so from which a decision on it is drafted. */
  status: FreshStatus;
}

export class VerifiedSource implements Source<VerifiedReview> {
  readonly #registry: RegistryClient;
  readonly #reviews: Reviews;

  constructor(private readonly home: Home) {
    this.#registry = registryOf(home);
    this.#reviews = new Reviews({
      snapshot: (digest) => fetchSnapshot({ digest, home }),
      otherServers: ({ server, digest }) => otherServersIfListed(home, server, digest),
    });
  }

  status(server: string): Promise<FreshStatus> {
    return fetchStatus({ server, home: this.home });
  }

  async requests(query: RequestQuery): Promise<Page<RequestSummary>> {
    const page = await this.#registry.requests(query);
    const { policy } = await fetchPolicy({ home: this.home });
    for (const claim of page.items) {
      claim.quorum = ruleFor(policy, claim.server)?.quorum ?? null;
      if (claim.approvers.length === 0) continue;
      const signed = (await this.#approvalsOf(claim.server)).filter(({ digest }) => digest === claim.digest);
      claim.approvers = signed.sort((a, b) => b.approvers.length - a.approvers.length)[0]?.approvers ?? [];
    }
    return page;
  }

  async approvals(query: ApprovalQuery): Promise<Page<ApprovalSummary>> {
    // One server's status is complete, where a listing could leave an approval out.
    if (query.server !== undefined) return { items: await this.#approvalsOf(query.server), next: null };
    const { items, next } = await this.#registry.approvals(query);
    const keyOf = ({ server, digest, terms, state }: ApprovalSummary): string =>
      canonical([server, digest, terms, state]);
    const verified = new Map<string, ApprovalSummary>();
    for (const server of new Set(items.map((claim) => claim.server))) {
      for (const approval of await this.#approvalsOf(server)) verified.set(keyOf(approval), approval);
    }
    return { items: items.flatMap((claim) => verified.get(keyOf(claim)) ?? []), next };
  }

  async servers(query: PageQuery): Promise<Page<ServerSummary>> {
    const page = await this.#registry.servers(query);
    for (const claim of page.items) {
      const { verdict } = await this.status(claim.server);
      claim.approved = new Set(verdict.approved.map(({ digest }) => digest)).size;
    }
    return page;
  }

  async history(query: HistoryQuery): Promise<Page<ShownEntry>> {
    const { items, next } = await this.#registry.history(query);
    const entries = await verifiedEntries(this.home, this.#registry, items);
    return {
      items: entries.filter(({ server }) => query.server === undefined || server === query.server),
      next,
    };
  }

  async checkpoint(): Promise<Checkpoint> {
    const { policy } = await fetchPolicy({ home: this.home });
    const checkpoint = checkpointUnder(policy, await this.#registry.checkpoint());
    if (checkpoint) return checkpoint;
    throw new Refusal(
      'invalid',
      "The registry's checkpoint is not signed by the policy's log key. Tell your security team.",
    );
  }

  snapshot(digest: Digest): Promise<Buffer> {
    return this.#registry.snapshot(digest);
  }

  async review(query: ReviewQuery): Promise<VerifiedReview> {
    const { server, digest } = query;
    const [status, requests] = await Promise.all([
      this.status(server),
      this.#registry.requests({ server, digest, state: 'any' }),
    ]);
    const facts = { ...status, policy: status.policy.policy, request: requests.items[0] };
    return { ...(await this.#reviews.assemble(query, facts)), status };
  }

  async #approvalsOf(server: string): Promise<ApprovalSummary[]> {
    return approvalsIn(server, (await this.status(server)).verdict);
  }
}
