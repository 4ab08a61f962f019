// Sets what the registry tells guards against the monitor's own replay.
import type { RegistryClient } from '../../client/api/registry-client.js';
import { encodeHashes } from '../../log/hash.js';
import { proveInclusion } from '../../log/prove.js';
import { canonical } from '../../snapshot/json.js';
import { CLOCK_SKEW_MS } from '../../trust/limits.js';
import { readPolicy } from '../../trust/policy.js';
import { judge, type Quorum } from '../../trust/quorum.js';
import { Refusal } from '../../trust/refusal.js';
import { readStatus } from '../../trust/status.js';
import { checkFresh, verifyStatus, type VerifiedStatus } from '../../trust/verify-status.js';
import { STATUSES_AT_ONCE } from '../limits.js';
import type { LogFollower } from './follower.js';
import { Misconduct } from './misconduct.js';

/** Returns how many it compared. */
export async function compareStatuses(follower: LogFollower, registry: RegistryClient): Promise<number> {
  const servers = follower.ledger.servers();
  for (let start = 0; start < servers.length; start += STATUSES_AT_ONCE) {
    const some = servers.slice(start, start + STATUSES_AT_ONCE);
    // A status must hold all that was logged before it was asked for, and may hold what came while it was.
    const { position, log, chain } = follower.replay;
    const asked = { position, size: log.size, version: chain.current.policy.version, time: Date.now() };
    const statuses = await Promise.all(some.map((server) => registry.status(server)));
    await follower.catchUp();
    for (const [at, server] of some.entries()) compare(follower, server, statuses[at], asked);
  }
  return servers.length;
}

function compare(
  follower: LogFollower,
  server: string,
  status: unknown,
  asked: { position: number; size: number; version: number; time: number },
): void {
  const { replay, ledger, folder } = follower;
  const trusted = replay.chain.current;
  const evidence = { server, status, checkpoint: folder.checkpoint };
  const wrong = (fault: string): Misconduct =>
    new Misconduct('wrong-status', `The status of ${server} is wrong. ${fault}`, evidence);
  // A policy came in between, so the next round compares it.
  if (trusted.policy.version !== asked.version) return;
  let verified: VerifiedStatus;
  let version: number;
  try {
    const claimed = readStatus(status);
    version = readPolicy(claimed.policy.envelope).version;
    verified = verifyStatus(claimed, trusted, server);
    checkDate(verified, asked.time);
  } catch (error) {
    throw error instanceof Refusal ? wrong(error.message) : error;
  }
  const { checkpoint, note } = verified;
  if (checkpoint.size > replay.log.size) throw wrong('It cites more entries than the log has.');
  follower.checkPart(note, checkpoint);

  const listed = new Set(verified.revocations.map(({ id }) => id));
  const logged = replay.revocationsOf(server);
  const withheld = logged.find(
    ({ id, index }) => index < Math.max(asked.size, checkpoint.size) && !listed.has(id),
  );
  if (withheld) {
    const { index, id } = withheld;
    const proof = encodeHashes(proveInclusion(index, replay.log.size, replay.log.hashOf));
    const message = `The status of ${server} withholds the revocation that is entry ${index} of the log.`;
    throw new Misconduct('withheld-revocation', message, { ...evidence, revocation: { id, index, proof } });
  }
  for (const { id } of logged) listed.delete(id);
  if (listed.size > 0) throw wrong('It lists a revocation that is not in the log.');
  if (version !== asked.version)
    throw wrong(`It holds policy ${version}, and the log's is ${asked.version}.`);
  if (follower.hasChanged(server, asked.position)) return;
  // The signed time, since a clock behind the registry's would still count an approval that has expired.
  const now = new Date(Math.max(Date.now(), verified.issuedAt.getTime()));
  const served = judge({ ...verified, policy: trusted.policy, now });
  if (summaryOf(served.approved) !== summaryOf(ledger.verdict(server, now).approved)) {
    throw wrong('It does not approve what the log approves.');
  }
}

/** It must have been fresh at some moment since it was asked for. */
function checkDate(status: VerifiedStatus, askedAt: number): void {
  const nearest = Math.max(askedAt - CLOCK_SKEW_MS, Math.min(status.issuedAt.getTime(), Date.now()));
  try {
    checkFresh(status, new Date(nearest), false);
  } catch (error) {
    // That the policy has expired is not the registry's doing.
    if (!(error instanceof Refusal && error.code === 'expired')) throw error;
  }
}

function summaryOf(approved: Quorum[]): string {
  return approved
    .map(({ digest, terms }) => digest + canonical(terms))
    .sort()
    .join();
}
