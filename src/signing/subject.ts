// What a decision is about: a server's verified status, and the digest that a person meant.
import { MAX_PAGE_ITEMS } from '../client/api/limits.js';
import { everyItem } from '../client/api/pages.js';
import { registryOf } from '../client/api/from-home.js';
import type { RequestSummary } from '../client/api/types.js';
import type { Home } from '../client/home.js';
import { fetchStatus, fetchStatusToRevoke, type FreshStatus } from '../client/status/fresh.js';
import { hexOf, isDigest, spelledAsDigest, type Digest } from '../snapshot/snapshot.js';
import { UsageError } from '../trust/errors.js';
import { checkServerName } from '../trust/names.js';
import { MIN_DIGEST_PREFIX } from './limits.js';

export interface DecisionSubject {
  status: FreshStatus;
  /** The registry's unverified claims. */
  requests: RequestSummary[];
}

export async function loadSubject(home: Home, server: string): Promise<DecisionSubject> {
  checkServerName(server);
  const [status, requests] = await Promise.all([fetchStatus({ server, home }), requestsOf(home, server)]);
  return { status, requests };
}

/** Any agent can flood the requests, so they are asked for only when no approval matches. */
export async function loadSubjectToRevoke(
  home: Home,
  server: string,
  wanted: string | undefined,
): Promise<DecisionSubject> {
  const prefix = wanted === undefined ? '' : digestPrefix(wanted);
  const status = await fetchStatusToRevoke({ server, home });
  const approved = status.approvals.some(({ approval }) => approval.digest.startsWith(prefix));
  return { status, requests: approved ? [] : await requestsOf(home, server) };
}

async function requestsOf(home: Home, server: string): Promise<RequestSummary[]> {
  const registry = registryOf(home);
  const requests = await everyItem((cursor) =>
    registry.requests({ server, state: 'any', cursor, limit: MAX_PAGE_ITEMS }),
  );
  return requests.filter(({ digest }) => isDigest(digest));
}

/** A digest or its start, as people paste it, in the one spelling that digests have. */
export function digestPrefix(text: string): string {
  const prefix = spelledAsDigest(text);
  const hex = hexOf(prefix);
  if (/^[0-9a-f]{1,64}$/.test(hex) && hex.length >= MIN_DIGEST_PREFIX) return prefix;
  throw new UsageError(
    `A digest is sha256: and 64 hex digits, or at least the first ${MIN_DIGEST_PREFIX} of them. Copy it from \`toolvouch requests\`.`,
  );
}

/** Only the server's own digests are found, so that a slip in either name decides nothing. */
export function resolveDigest(text: string, { status, requests }: DecisionSubject): Digest {
  const prefix = digestPrefix(text);
  const known = [...status.approvals.map(({ approval }) => approval), ...status.verdict.ended, ...requests];
  const matches = [...new Set(known.map(({ digest }) => digest))].filter((digest) =>
    digest.startsWith(prefix),
  );
  const [digest, other] = matches;
  if (other)
    throw new UsageError(
      `${prefix} starts ${matches.length} digests. Give one in full:\n${matches.join('\n')}`,
    );
  if (digest) return digest;
  throw new UsageError(
    `${status.server} has no request or approval for ${prefix}. Check both with \`toolvouch requests\` or \`toolvouch list\`.`,
  );
}

/** The request that waits and was seen last, or else the newest approval. */
export function newestDigest({ status, requests }: DecisionSubject): Digest {
  const pending = requests.filter(({ state }) => state === 'pending');
  pending.sort((a, b) => Date.parse(b.lastSeenAt) - Date.parse(a.lastSeenAt));
  const newest = pending[0] ?? status.verdict.approved[0];
  if (newest) return newest.digest;
  throw new UsageError(
    `${status.server} has no waiting request and no approval. Check the name, or file one with \`toolvouch capture\`.`,
  );
}
