// DSSE envelopes. Decisions are verified as Sigstore bundles; policies, statuses and usage commitments here.
import { sign, verify, type KeyObject } from 'node:crypto';
import * as z from 'zod/mini';
import { digestOf, type Digest } from '../snapshot/snapshot.js';
import { publicKeyOf } from './keys.js';
import { MAX_PEM_LENGTH, MAX_ROOT_KEYS } from './limits.js';
import { conform, list, malformed, text } from './shapes.js';

export const PAYLOAD_TYPE = 'application/vnd.in-toto+json';

export interface Envelope {
  payloadType: string;
  /** Base64. */
  payload: string;
  signatures: { sig: string }[];
}

/** A policy is signed by the root keys that it replaces and by those that it names. */
const MAX_SIGNATURES = 2 * MAX_ROOT_KEYS;

export const envelopeShape: z.ZodMiniType<Envelope> = z.object({
  payloadType: z.literal(PAYLOAD_TYPE),
  payload: z.string(),
  signatures: list(z.object({ sig: text(MAX_PEM_LENGTH) }), MAX_SIGNATURES),
});

export function parseEnvelope(value: unknown): Envelope {
  return conform(envelopeShape, value, malformed('signed envelope'));
}

export function payloadOf(envelope: Envelope): Buffer {
  return Buffer.from(envelope.payload, 'base64');
}

/** Names a statement whoever signed it, and however the signature is encoded. */
export function payloadId(envelope: Envelope): Digest {
  return digestOf(payloadOf(envelope));
}

export function signEnvelope(payload: Buffer, privateKey: KeyObject): Envelope {
  return {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString('base64'),
    signatures: [{ sig: sign(null, signedBytes(PAYLOAD_TYPE, payload), privateKey).toString('base64') }],
  };
}

/** Those of `keys` that signed. It counts keys, not signatures, so a repeated or malleated one adds nothing. */
export function signersOf(envelope: Envelope, keys: readonly string[]): string[] {
  const bytes = signedBytes(envelope.payloadType, payloadOf(envelope));
  return keys.filter((key) =>
    envelope.signatures.some(({ sig }) => verify(null, bytes, publicKeyOf(key), Buffer.from(sig, 'base64'))),
  );
}

/** Whether it has one signature, and that by this key. The work is done on another thread. */
export function isSignedOnlyBy(envelope: Envelope, key: string): Promise<boolean> {
  const [signature, ...others] = envelope.signatures;
  return new Promise((resolve) => {
    const bytes = signedBytes(envelope.payloadType, payloadOf(envelope));
    const sig = Buffer.from(signature?.sig ?? '', 'base64');
    verify(null, bytes, publicKeyOf(key), sig, (error, valid) =>
      resolve(!error && valid && others.length === 0),
    );
  });
}

/** DSSE's pre-authentication encoding. */
function signedBytes(type: string, payload: Buffer): Buffer {
  return Buffer.concat([
    Buffer.from(`DSSEv1 ${Buffer.byteLength(type)} ${type} ${payload.length} `),
    payload,
  ]);
}
