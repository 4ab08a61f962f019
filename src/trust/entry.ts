import { hash } from 'node:crypto';
import { payloadOf, type Envelope } from './envelope.js';

/** What the log holds. */
export interface Entry {
  envelope: Envelope;
  /** For a decision, the signer's public key or certificate in PEM form. */
  verifier?: string;
}

/**
 * A decision's leaf is Rekor's `dsse` type, which Sigstore's verifiers read. The rest have a kind of their own.
 * The keys are written in order, which makes the JSON canonical.
 */
export function leafOf({ envelope, verifier }: Entry): Buffer {
  const { payload, payloadType } = envelope;
  const signed = { payload, payloadType, signatures: envelope.signatures.map(({ sig }) => ({ sig })) };
  const holder = verifier === undefined ? undefined : Buffer.from(verifier).toString('base64');
  const spec = {
    envelopeHash: hashField(JSON.stringify(signed)),
    payloadHash: hashField(payloadOf(envelope)),
    signatures:
      holder === undefined
        ? undefined
        : envelope.signatures.map(({ sig }) => ({ signature: sig, verifier: holder })),
  };
  const kind = holder === undefined ? 'toolvouch' : 'dsse';
  return Buffer.from(JSON.stringify({ apiVersion: '0.0.1', kind, spec }));
}

function hashField(data: Buffer | string): { algorithm: string; value: string } {
  return { algorithm: 'sha256', value: hash('sha256', data) };
}
