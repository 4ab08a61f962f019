import { TrustedRoot } from '@sigstore/protobuf-specs';
import { toTrustMaterial, type TrustMaterial } from '@sigstore/verify';
import type { JsonObject } from '../snapshot/json.js';

export type CertificateTrust = Pick<TrustMaterial, 'certificateAuthorities' | 'ctlogs'>;

/** The part of a Sigstore trusted root that vouches for Fulcio certificates. Undefined if it is unsound. */
export function certificateTrust(trustedRoot: JsonObject): CertificateTrust | undefined {
  try {
    const root = TrustedRoot.fromJSON({
      certificateAuthorities: trustedRoot.certificateAuthorities,
      ctlogs: trustedRoot.ctlogs,
    });
    // The library reads a missing start as "since always".
    const dated = [...root.certificateAuthorities, ...root.ctlogs.map((log) => log.publicKey)].every(
      (authority) => authority?.validFor?.start,
    );
    const { certificateAuthorities, ctlogs } = toTrustMaterial(root);
    return dated && certificateAuthorities.length > 0 ? { certificateAuthorities, ctlogs } : undefined;
  } catch {
    return undefined;
  }
}
