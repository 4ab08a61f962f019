// Writes Sigstore bundles and trusted roots, in the form that cosign and @sigstore/verify accept.
import { sign, X509Certificate, type KeyObject } from 'node:crypto';
import { logIdOf, logName, parseCheckpoint, type Checkpoint } from '../log/checkpoint.js';
import { encodeHashes } from '../log/hash.js';
import type { JsonObject } from '../snapshot/json.js';
import { leafOf, type Entry } from './entry.js';
import type { Envelope } from './envelope.js';
import { keyHint, publicKeyOf } from './keys.js';
import type { Policy } from './policy.js';

export const BUNDLE_TYPE = 'application/vnd.dev.sigstore.bundle.v0.3+json';

export interface BundleJson {
  mediaType: string;
  dsseEnvelope: Envelope;
  verificationMaterial: {
    publicKey?: { hint: string };
    certificate?: { rawBytes: string };
    tlogEntries?: unknown[];
  };
}

export interface IncludedEntry {
  entry: Entry;
  index: number;
  /** In seconds. */
  integratedTime: number;
  proof: readonly Buffer[];
}

export function unloggedBundle({ envelope, verifier }: Entry): BundleJson {
  if (verifier === undefined) throw new TypeError('Only a decision has a bundle.');
  return {
    mediaType: BUNDLE_TYPE,
    dsseEnvelope: envelope,
    verificationMaterial: verifier.startsWith('-----BEGIN CERTIFICATE-----')
      ? { certificate: { rawBytes: new X509Certificate(verifier).raw.toString('base64') } }
      : { publicKey: { hint: keyHint(verifier) } },
  };
}

/** The entry timestamp is signed anew each time, so that a bundle needs only the current log key. */
export function loggedBundle(proved: IncludedEntry, note: string, logKey: KeyObject): BundleJson {
  const checkpoint = parseCheckpoint(note);
  if (!checkpoint) throw new TypeError('A bundle needs a signed checkpoint.');
  const { entry, index, integratedTime, proof } = proved;
  const placed = { entry, index, integratedTime, leaf: leafOf(entry), hashes: encodeHashes(proof) };
  return stampedBundle(placed, { ...checkpoint, note }, logKey, (bytes) => sign('sha256', bytes, logKey));
}

/** `logKey` is either half of the pair. `stamp` gives its signature of the entry timestamp's bytes. */
export function stampedBundle(
  placed: Omit<IncludedEntry, 'proof'> & { leaf: Buffer; hashes: string[] },
  checkpoint: Checkpoint & { note: string },
  logKey: KeyObject,
  stamp: (signedBytes: Buffer) => Buffer,
): BundleJson {
  const { entry, index, integratedTime, leaf, hashes } = placed;
  const logId = logIdOf(logKey);
  const body = leaf.toString('base64');
  // Canonical JSON, of values that need no escapes.
  const promise = `{"body":"${body}","integratedTime":${integratedTime},"logID":"${logId.toString('hex')}","logIndex":${index}}`;
  const bundle = unloggedBundle(entry);
  bundle.verificationMaterial.tlogEntries = [
    {
      logIndex: String(index),
      logId: { keyId: logId.toString('base64') },
      kindVersion: { kind: 'dsse', version: '0.0.1' },
      integratedTime: String(integratedTime),
      inclusionPromise: {
        signedEntryTimestamp: stamp(Buffer.from(promise)).toString('base64'),
      },
      inclusionProof: {
        logIndex: String(index),
        rootHash: checkpoint.root,
        treeSize: String(checkpoint.size),
        hashes,
        checkpoint: { envelope: checkpoint.note },
      },
      canonicalizedBody: body,
    },
  ];
  return bundle;
}

/** Verifiers look for the checkpoint's signer in this URL. Nobody contacts it. */
export function logUrl(policy: Policy): string {
  return `https://${logName(policy.log.origin)}.invalid`;
}

export function trustedRootFor(policy: Policy): JsonObject {
  const rawBytes = publicKeyOf(policy.log.key).export({ type: 'spki', format: 'der' }).toString('base64');
  return {
    mediaType: 'application/vnd.dev.sigstore.trustedroot+json;version=0.1',
    tlogs: [
      {
        baseUrl: logUrl(policy),
        hashAlgorithm: 'SHA2_256',
        logId: { keyId: keyHint(policy.log.key) },
        // The key also stamps the entries made before it took over.
        publicKey: {
          rawBytes,
          keyDetails: 'PKIX_ECDSA_P256_SHA_256',
          validFor: { start: '2000-01-01T00:00:00Z' },
        },
      },
    ],
    certificateAuthorities: policy.keyless?.trustedRoot.certificateAuthorities ?? [],
    ctlogs: policy.keyless?.trustedRoot.ctlogs ?? [],
  };
}
