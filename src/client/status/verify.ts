import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDigest, type Digest } from '../../snapshot/snapshot.js';
import type { Terms } from '../../snapshot/terms.js';
import { checkServerName } from '../../trust/names.js';
import { Refusal } from '../../trust/refusal.js';
import { nextStepAfterExpiry } from '../expired.js';
import { homeOf, namedFolder } from '../home.js';
import { asRefusal, Follower } from './follower.js';
import type { Held } from './holdings.js';
import { MAX_FOLLOWED_SERVERS, MAX_UNYIELDING_MS } from './limits.js';

export interface VerifyOptions {
  server: string;
  digest: string;
  /** The folder that holds trust.json and the token. By default TOOLVOUCH_HOME, or the platform's config folder. */
  home?: string;
}

export interface ValidApproval {
  server: string;
  digest: Digest;
  terms: Terms;
  approvers: string[];
  signedAt: Date;
  /** When the quorum is lost. */
  expiresAt: Date;
}

const followers = new Map<string, Follower>();
let yieldedAt = 0;

/** Resolves to the digest's valid approval, or rejects with a `Refusal`. After the first call it answers from memory. */
export async function verify({ server, digest, home }: VerifyOptions): Promise<ValidApproval> {
  const follower = followerOf(server, home);
  // A caller that never leaves this loop, or that blocked the process, would keep a pushed revocation out.
  if (performance.now() - yieldedAt > MAX_UNYIELDING_MS) {
    // Two turns have one poll for I/O between them, whichever phase this is.
    await nextTurn();
    await nextTurn();
    yieldedAt = performance.now();
  }
  const known = follower.overdue ? undefined : approvalIn(follower.current(), digest);
  if (known) return known;
  if (!isDigest(digest))
    throw new Refusal(
      'invalid',
      'A digest is `sha256:` and 64 lower-case hex digits. Take it from `capture`.',
    );
  const held = await follower.load();
  return approvalIn(held, digest) ?? refuse(held, digest);
}

function followerOf(server: string, home: string | undefined): Follower {
  const key = `${server}\n${namedFolder(home) ?? ''}`;
  let follower = followers.get(key);
  if (follower) return follower;
  checkServerName(server);
  try {
    follower = new Follower(homeOf(home), server);
  } catch (error) {
    throw asRefusal(error);
  }
  for (const [oldestKey, oldest] of followers) {
    if (followers.size < MAX_FOLLOWED_SERVERS) break;
    oldest.close();
    followers.delete(oldestKey);
  }
  followers.set(key, follower);
  return follower;
}

/** A copy, so that nothing that the caller does to it changes a later answer. */
function approvalIn(held: Held | undefined, digest: string): ValidApproval | undefined {
  const quorum = held?.verdict.approved.find((approved) => approved.digest === digest);
  if (!held || !quorum) return undefined;
  const { terms, approvers, signedAt, expiresAt } = quorum;
  return {
    server: held.status.server,
    digest: quorum.digest,
    terms: { ...terms, exclude: [...terms.exclude], allow: [...terms.allow] },
    approvers: [...approvers],
    signedAt: new Date(signedAt.getTime()),
    expiresAt: new Date(expiresAt.getTime()),
  };
}

function refuse({ status: { server }, verdict }: Held, digest: Digest): never {
  const subject = `${server} ${digest}`;
  const ended = verdict.ended.find((it) => it.digest === digest)?.code;
  if (ended === 'expired') {
    throw new Refusal(
      'expired',
      `The approval of ${subject} has expired. ${nextStepAfterExpiry(server, digest)}`,
    );
  }
  if (ended === 'revoked' || verdict.revoked) {
    throw new Refusal(
      'revoked',
      `The approval of ${subject} was revoked. See why with \`toolvouch status ${server}\`.`,
    );
  }
  const partial = verdict.partial.find((it) => it.digest === digest);
  const progress = partial
    ? `has ${partial.approvers.length} of the ${partial.needed} approvals that it needs`
    : 'is not approved';
  throw new Refusal(
    'unapproved',
    `${subject} ${progress}. An approver can review it with \`toolvouch diff ${subject}\`.`,
  );
}
