import type { Digest } from '../snapshot/snapshot.js';
import type { Envelope } from '../trust/envelope.js';
import { followPolicies } from '../trust/policy-chain.js';
import { readPolicy, type Policy } from '../trust/policy.js';
import { Refusal } from '../trust/refusal.js';
import { rootFingerprint, trustFor } from '../trust/trust-file.js';

/** The newest policy that the root keys with this fingerprint lead to. They may since have been rotated. */
export function policyUnder(fingerprint: Digest, url: string, envelopes: readonly Envelope[]): Policy {
  const at = envelopes.findIndex((it) => rootFingerprint(readPolicy(it).roots) === fingerprint);
  const anchor = envelopes[at];
  // The chain starts at the anchor, so that its version is signed. An earlier policy may name a key since removed.
  if (anchor) return followPolicies(trustFor(url, readPolicy(anchor)), undefined, envelopes.slice(at)).policy;
  // The registry's own fingerprint is not shown, or people would paste it in.
  throw new Refusal(
    'invalid',
    "This registry's root keys do not have that fingerprint, so nothing was saved. Check the URL and the fingerprint with your security team.",
  );
}
