// How a status from the registry becomes memory: one function that names each check.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Behind,
  checkNoneDropped,
  checkNotBehind,
  olderThanSeen,
  type Seen,
  type SeenCheckpoint,
} from '../../trust/memory.js';
import { readPolicy } from '../../trust/policy.js';
import { readStatus, type ClaimedStatus } from '../../trust/status.js';
import { checkFresh, verifyStatus, type VerifiedStatus } from '../../trust/verify-status.js';
import { BEHIND_ATTEMPTS, BEHIND_PAUSE_MS } from './limits.js';
import type { RegistryLink } from './registry-link.js';
import type { ServerMemory, StoredStatus } from './server-memory.js';

export interface Taken {
  stored: StoredStatus;
  status: VerifiedStatus;
}

/** `seen` must have been read before the status was asked for: what another process learns later may rightly be newer. */
async function takeStatus(
  claimed: ClaimedStatus,
  seen: Seen,
  memory: ServerMemory,
  link: RegistryLink,
): Promise<Taken> {
  const { organisation, server } = memory;
  const policyVersion = readPolicy(claimed.policy.envelope).version;
  const trusted = await organisation.learnPolicy(claimed.policy.envelope, policyVersion, link);
  if (policyVersion < trusted.policy.version) throw olderThanSeen('a policy');
  const status = verifyStatus(claimed, trusted, server);
  const stored = storedForm(status, policyVersion);
  const { origin } = status.checkpoint;

  await memory.learnRevocations(status.revocations, origin);
  organisation.checkNoFork(trusted);
  checkFresh(status, new Date(), false);
  checkNotBehind(stored, origin, seen);
  await organisation.learnCheckpoint(checkpointOf(status), trusted, link);
  checkNoneDropped(status.revocations, origin, seen);
  await memory.learnStatus(stored);
  return { stored, status };
}

/** One that is behind what another process has learnt is refused, and the newer one is used. */
export async function takePushed(
  claimed: ClaimedStatus,
  memory: ServerMemory,
  link: RegistryLink,
): Promise<Taken> {
  return takeStatus(claimed, memory.read(), memory, link);
}

export async function fetchAndTake(
  memory: ServerMemory,
  link: RegistryLink,
  background = false,
): Promise<Taken> {
  for (let attempt = 1; ; attempt++) {
    const seen = memory.read();
    try {
      return await takeStatus(readStatus(await link.status(memory.server)), seen, memory, link);
    } catch (error) {
      if (!(error instanceof Behind) || attempt === BEHIND_ATTEMPTS) throw error;
    }
    await sleep(BEHIND_PAUSE_MS, undefined, { ref: !background });
  }
}

export function storedForm(
  { envelope, checkpoint, issuedAt }: VerifiedStatus,
  policyVersion: number,
): StoredStatus {
  return { policyVersion, size: checkpoint.size, issuedAt: issuedAt.getTime(), envelope };
}

export function checkpointOf({ checkpoint, note, issuedAt }: VerifiedStatus): SeenCheckpoint {
  return { ...checkpoint, note, issuedAt: issuedAt.getTime() };
}
