import type { RegistryClient } from '../../client/api/registry-client.js';
import type { EntrySummary, ProvedEntry } from '../../client/api/types.js';
import type { Home } from '../../client/home.js';
import { confirmLogged, fetchPolicy } from '../../client/status/fresh.js';
import { counted } from '../../snapshot/diff/names.js';
import { envelopeShape } from '../../trust/envelope.js';
import { checkpointUnder, isIncluded } from '../../trust/inclusion.js';
import { vouchedPolicies } from '../../trust/policy-chain.js';
import type { Policy } from '../../trust/policy.js';
import { Refusal } from '../../trust/refusal.js';
import { openUsageCommitment } from '../../trust/usage.js';
import { verifyBundle, type Logged } from '../../trust/verify-bundle.js';
import type { ShownEntry } from '../source.js';

type Proved = Pick<Logged, 'checkpoint' | 'note'> & { shown: EntrySummary };

/**
 * Each entry as its signer wrote it, with its place in the log proved. One whose key has left the policy
 * is marked, and not hidden: only `audit` replays the policies of the past.
 */
export async function verifiedEntries(
  home: Home,
  registry: RegistryClient,
  claims: EntrySummary[],
): Promise<ShownEntry[]> {
  const policy = await fetchPolicy({ home });
  const confirmed = new Set<string>();
  const entries: ShownEntry[] = [];
  for (const claim of claims) {
    const proved = prove(await registry.entry(claim.index), policy.policy);
    if (proved && !confirmed.has(proved.note)) {
      await confirmLogged({ logged: proved, policy, home });
      confirmed.add(proved.note);
    }
    entries.push(proved?.shown ?? { ...claim, unverified: true });
  }
  return entries;
}

function prove(entry: ProvedEntry, policy: Policy): Proved | undefined {
  try {
    return (entry.kind === 'policy' || entry.kind === 'usage' ? provePlain : proveDecision)(entry, policy);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function proveDecision({ bundle }: ProvedEntry, policy: Policy): Proved {
  const logged = verifyBundle(bundle, policy, new Date());
  const { kind, server, digest, reason } = logged.decision;
  const loggedAt = logged.loggedAt.toISOString();
  return {
    ...logged,
    shown: { index: logged.index, kind, server, digest, reason, loggedAt, signer: logged.approver },
  };
}

/** A policy or a usage commitment, which has no bundle. */
function provePlain(entry: ProvedEntry, policy: Policy): Proved | undefined {
  const { index, kind, checkpoint: note, proof } = entry;
  const envelope = envelopeShape.safeParse((entry.entry as { envelope?: unknown } | null)?.envelope).data;
  const checkpoint = checkpointUnder(policy, note);
  if (!envelope || !checkpoint || !isIncluded({ envelope, index, proof }, checkpoint)) return undefined;
  const proved = (signer: string, reason: string, loggedAt: string): Proved => ({
    checkpoint,
    note,
    shown: { index, kind, server: null, digest: null, signer, reason, loggedAt },
  });
  if (kind === 'usage') {
    const { reports, signedAt } = openUsageCommitment({ envelope }, policy);
    return proved('log key', counted(reports, 'usage report'), signedAt);
  }
  const [vouched] = vouchedPolicies({ ...policy, minPolicyVersion: policy.version }, [envelope]);
  return vouched && proved('root keys', `Policy version ${vouched.version}`, vouched.signedAt);
}
