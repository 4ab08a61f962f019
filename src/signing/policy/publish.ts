import type { Home } from '../../client/home.js';
import { fetchStatus } from '../../client/status/fresh.js';
import { verifyNextPolicy } from '../../trust/policy-chain.js';
import type { Policy } from '../../trust/policy.js';
import { Refusal } from '../../trust/refusal.js';
import { formatTrust, trustFor } from '../../trust/trust-file.js';
import { registryOf } from '../../client/api/from-home.js';
import { writePrivateFile } from '../../client/private-file.js';
import type { Proposal } from './proposal.js';

/** Any name will do: every status proves its policy to be in the log. */
const WITNESS_SERVER = 'policy';

/** Returns only once the registry has proved that the policy is in its log. */
export async function publishPolicy(home: Home, { current, envelope }: Proposal): Promise<void> {
  verifyNextPolicy(current, envelope);
  await registryOf(home).publishPolicy(envelope);
  const { policy } = await fetchStatus({ server: WITNESS_SERVER, home });
  if (policy.envelope.payload !== envelope.payload) {
    throw new Refusal(
      'invalid',
      `The registry accepted the policy, but serves another, of version ${policy.policy.version}. Check it with \`toolvouch policy show\`.`,
    );
  }
}

/** So that the fingerprint which this machine hands to newcomers is that of the keys now in force. */
export function pinPolicy(home: Home, policy: Policy): void {
  const pinned = home.findTrust();
  if (pinned?.path === home.trustFile)
    writePrivateFile(pinned.path, formatTrust(trustFor(pinned.trust.registry, policy)));
}
