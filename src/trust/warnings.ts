import { EXPIRY_WARNING_MS } from './limits.js';
import type { Policy } from './policy.js';
import type { Quorum } from './quorum.js';

export function expiryWarnings(
  policy: Policy,
  server: string,
  approved: readonly Quorum[],
  now: Date,
): string[] {
  const isSoon = (expiry: Date): boolean => expiry.getTime() - now.getTime() <= EXPIRY_WARNING_MS;
  const warnings = approved
    .filter(({ expiresAt }) => isSoon(expiresAt))
    .map(
      ({ digest, expiresAt }) =>
        `The approval of ${server} ${digest} expires at ${expiresAt.toISOString()}. An approver can extend it with \`toolvouch renew\`.`,
    );
  if (isSoon(new Date(policy.expiresAt))) {
    warnings.push(
      `The policy expires at ${policy.expiresAt}, and every server is refused after that. Publish a new one with \`toolvouch policy\`.`,
    );
  }
  return warnings;
}
