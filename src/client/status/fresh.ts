// For commands that sign or show: verified answers straight from the registry, never from the cache.
import { parseSnapshot, type Digest, type Snapshot } from '../../snapshot/snapshot.js';
import { withSeen, type SeenCheckpoint, type SeenRevocation } from '../../trust/memory.js';
import { checkServerName } from '../../trust/names.js';
import type { TrustedPolicy } from '../../trust/policy-chain.js';
import { judge, type Verdict } from '../../trust/quorum.js';
import { Refusal } from '../../trust/refusal.js';
import { readStatus } from '../../trust/status.js';
import type { Logged } from '../../trust/verify-bundle.js';
import { verifyStatus, type LoggedApproval, type VerifiedStatus } from '../../trust/verify-status.js';
import { homeOf, type Home } from '../home.js';
import { fetchAndTake } from './intake.js';
import { OrganisationMemory } from './organisation-memory.js';
import { RegistryLink } from './registry-link.js';
import { allRevocations, ServerMemory } from './server-memory.js';

export interface FreshStatus extends VerifiedStatus {
  verdict: Verdict<LoggedApproval>;
}

export async function fetchStatus({
  server,
  home,
}: {
  server: string;
  home?: string | Home;
}): Promise<FreshStatus> {
  const { organisation, link } = open(home);
  const memory = new ServerMemory(organisation, checkServerName(server));
  return judged((await fetchAndTake(memory, link)).status, memory);
}

export interface DoubtedStatus extends FreshStatus {
  /** Why a guard would not take it. */
  doubt?: Refusal;
}

/** A revocation is most needed when something is wrong, and only takes away. So any status that the log key signed will do. */
export async function fetchStatusToRevoke({
  server,
  home,
}: {
  server: string;
  home?: string | Home;
}): Promise<DoubtedStatus> {
  const { organisation, link } = open(home);
  const memory = new ServerMemory(organisation, checkServerName(server));
  try {
    return judged((await fetchAndTake(memory, link)).status, memory);
  } catch (doubt) {
    if (!(doubt instanceof Refusal) || !organisation.policy) throw doubt;
    const status = verifyStatus(readStatus(await link.status(server)), organisation.policy, server);
    return { ...judged(status, memory), doubt };
  }
}

function judged(status: VerifiedStatus, { server, revocations: seen }: ServerMemory): FreshStatus {
  const { policy } = status.policy;
  const revocations = withSeen(status.revocations, seen, policy);
  return {
    ...status,
    verdict: judge({ policy, server, approvals: status.approvals, revocations, now: new Date() }),
  };
}

/** The newest policy, even if it has expired or the log has forked: a new policy is the way out of both. */
export async function fetchPolicy({ home }: { home?: string | Home } = {}): Promise<TrustedPolicy> {
  const { organisation, link } = open(home);
  organisation.read();
  const known = organisation.policy?.policy.version ?? organisation.trust.minPolicyVersion - 1;
  return organisation.learnPolicies(await link.policies(known));
}

export async function fetchSnapshot({
  digest,
  home,
}: {
  digest: Digest;
  home?: string | Home;
}): Promise<{ bytes: Buffer; snapshot: Snapshot }> {
  const bytes = await open(home).link.snapshot(digest);
  return { bytes, snapshot: parseSnapshot(bytes) };
}

/** Proves that a bundle's checkpoint is part of the history that this home has seen. A fork leaves evidence. */
export async function confirmLogged({
  logged,
  policy,
  home,
}: {
  logged: Pick<Logged, 'checkpoint' | 'note'>;
  policy: TrustedPolicy;
  home?: string | Home;
}): Promise<void> {
  const { organisation, link } = open(home);
  organisation.read();
  organisation.checkNoFork(policy);
  await organisation.learnCheckpoint(
    { ...logged.checkpoint, note: logged.note, issuedAt: Date.now() },
    policy,
    link,
  );
}

/** What this home has seen of any log and server, for a policy that starts a new log. It asks no registry. */
export function recall({ home }: { home?: string | Home } = {}): {
  policy: TrustedPolicy | undefined;
  checkpoints: SeenCheckpoint[];
  revocations: SeenRevocation[];
} {
  const { organisation } = open(home);
  organisation.read();
  return {
    policy: organisation.policy,
    checkpoints: organisation.checkpoints,
    revocations: allRevocations(organisation),
  };
}

function open(given: string | Home | undefined): { organisation: OrganisationMemory; link: RegistryLink } {
  const home = homeOf(given);
  const organisation = new OrganisationMemory(home);
  return { organisation, link: new RegistryLink(home, organisation.trust.registry) };
}
