// The policy as a file that people edit. The log's key and history are left out: commands change those.
import { Document, isScalar, type YAMLMap } from 'yaml';
import type { Policy } from '../../trust/policy.js';
import { formatDuration } from '../duration.js';
import { keyLine } from '../key-text.js';
import { lifetimeOf } from './changes.js';

const COMMENTS: Record<string, string> = {
  organisation: `The next policy. Check it with \`toolvouch policy diff FILE\`, then \`toolvouch policy publish FILE\`.
Durations are written 30m, 24h or 90d. Dates are written 2030-01-31 and mean 00:00 UTC.`,
  version: 'One more than the policy that this replaces.',
  lasts: 'Counted from signing. Every guard refuses once the policy has expired.',
  roots: `\`threshold\` of these keys must sign a policy. A change here needs the old and the new thresholds.
A key is the line that \`toolvouch key show\` prints, or a PEM public key.`,
  approvers: `One entry for each person, named as their token is. Removing a key ends its approvals.
  retired: 2030-01-31    earlier approvals stand, and no new one counts
  compromised: true      all their approvals end
  identities: [{ issuer: "https://issuer.example", subject: "reviewer@example.com" }]    needs \`keyless\`:
keyless: { fulcioUrl: "https://fulcio.example", trustedRoot: trusted_root.json }`,
  rules: 'The first rule that matches a server applies. * stands for any characters, and needs quotes.',
  observe: `Guards let these servers through, and report what they would have refused:
  - { servers: "pilot-*", until: 2030-01-31 }`,
  statusLasts:
    'How long a guard runs without the registry, and so how long one that is cut off misses a revocation.',
  exportedStatusLasts: 'The same for a host that runs from an exported status file.',
};

export function policyFileText(current: Policy): string {
  const { keyless } = current;
  const document = new Document(
    {
      organisation: current.organisation,
      version: current.version + 1,
      lasts: formatDuration(lifetimeOf(current)),
      roots: { threshold: current.roots.threshold, keys: current.roots.keys.map(keyLine) },
      approvers: current.approvers.map(({ name, keys, identities, retiredAt, compromised }) => ({
        name,
        keys: keys.map(keyLine),
        identities: identities.length > 0 ? identities : undefined,
        retired: retiredAt,
        compromised,
      })),
      keyless: keyless && { fulcioUrl: keyless.fulcioUrl, trustedRoot: JSON.stringify(keyless.trustedRoot) },
      rules: current.rules.map(({ servers, approvers, quorum, maxApprovalSeconds, requesterMayApprove }) => ({
        servers,
        approvers,
        quorum,
        maxApproval: formatDuration(maxApprovalSeconds),
        requesterMayApprove,
      })),
      // An empty list written [] cannot be added to by typing a line under it.
      observe: current.observe.length > 0 ? current.observe : null,
      statusLasts: formatDuration(current.statusSeconds),
      exportedStatusLasts: formatDuration(current.exportedStatusSeconds),
    },
    { aliasDuplicateObjects: false },
  );
  for (const [position, { key }] of (document.contents as YAMLMap).items.entries()) {
    if (!isScalar(key)) continue;
    key.commentBefore = COMMENTS[String(key.value)]?.replace(/^/gm, ' ');
    key.spaceBefore = position > 0;
  }
  return document.toString({ lineWidth: 0, nullStr: '' });
}
