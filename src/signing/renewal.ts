// Which approvals can be signed again without a new review: one's own, of a digest that is still the current one.
import { everyItem } from '../client/api/pages.js';
import { registryOf } from '../client/api/from-home.js';
import type { Home } from '../client/home.js';
import { fetchSnapshot, type FreshStatus } from '../client/status/fresh.js';
import { canonical } from '../snapshot/json.js';
import { sameTerms } from '../snapshot/terms.js';
import type { Approval } from '../trust/decision.js';
import { expiryOf } from '../trust/authority.js';
import { isServerName } from '../trust/names.js';
import type { Quorum } from '../trust/quorum.js';
import { ruleFor } from '../trust/rules.js';
import { draftApproval, type ApprovalChoices } from './drafts.js';

export interface Due {
  status: FreshStatus;
  quorum: Quorum;
  /** The approver's own approval, to sign again. */
  own: Approval | undefined;
  /** Why this person cannot renew it. */
  obstacle: string | undefined;
}

/** The registry's claim. It only says where to look. */
export async function serversDue(home: Home, before: Date): Promise<string[]> {
  const registry = registryOf(home);
  const query = { state: 'approved', expiresBefore: before.toISOString() } as const;
  const approvals = await everyItem((cursor) => registry.approvals({ ...query, cursor }));
  return [...new Set(approvals.map(({ server }) => server))].filter(isServerName);
}

/** Oldest first, so that renewing in order keeps the newest approval the newest. */
export async function dueIn(home: Home, status: FreshStatus, approver: string, before: Date): Promise<Due[]> {
  const { approved } = status.verdict;
  const rule = ruleFor(status.policy.policy, status.server);
  const due: Due[] = [];
  for (const [age, quorum] of approved.entries()) {
    const own = quorum.approvals.find((vote) => vote.approver === approver)?.approval;
    const renewed = own && rule && expiryOf(own, rule) > before.getTime();
    if (quorum.expiresAt > before || renewed) continue;
    const obstacle = own
      ? await supersession(home, quorum, approved.slice(0, age))
      : 'you did not approve it';
    due.unshift({ status, quorum, own, obstacle });
  }
  return due;
}

export function draftRenewal(
  { status, quorum, own }: Due,
  choices: Omit<ApprovalChoices, 'terms'>,
): Approval {
  const ticket = choices.ticket ?? own?.ticket;
  return draftApproval(
    { status, digest: quorum.digest, request: own },
    { ...choices, ticket, terms: quorum.terms },
  );
}

// A renewal becomes the server's newest approval, whose terms guards prefer.
async function supersession(
  home: Home,
  quorum: Quorum,
  newer: readonly Quorum[],
): Promise<string | undefined> {
  const launchOf = async ({ digest }: Quorum): Promise<string> =>
    canonical((await fetchSnapshot({ digest, home })).snapshot.launch);
  for (const other of newer) {
    if (!sameTerms(other.terms, quorum.terms)) return 'a newer approval has other terms';
    if ((await launchOf(other)) === (await launchOf(quorum))) return 'a newer digest replaced it';
  }
  return undefined;
}
