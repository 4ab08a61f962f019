import { canonical } from '../snapshot/json.js';
import { digestOf } from '../snapshot/snapshot.js';
import { payloadOf, type Envelope } from './envelope.js';

/** What the log holds. */
export interface Entry {
  envelope: Envelope;
  /** For a decision, the signer's public key or certificate in PEM form. */
  verifier?: string;
}

/** A decision's leaf is Rekor's `dsse` type, which Sigstore's verifiers read. The rest have a kind of their own. */
export function leafOf({ envelope, verifier }: Entry): Buffer {
  const hashes = {
    envelopeHash: hashField(Buffer.from(canonical(envelope))),
    payloadHash: hashField(payloadOf(envelope)),
  };
  if (verifier === undefined) {
    return Buffer.from(canonical({ apiVersion: '0.0.1', kind: 'toolvouch', spec: hashes }));
  }
  const signatures = envelope.signatures.map(({ sig }) => ({
    signature: sig,
    verifier: Buffer.from(verifier).toString('base64'),
  }));
  return Buffer.from(canonical({ apiVersion: '0.0.1', kind: 'dsse', spec: { ...hashes, signatures } }));
}

function hashField(bytes: Buffer): { algorithm: string; value: string } {
  return { algorithm: 'sha256', value: digestOf(bytes).slice('sha256:'.length) };
}
