import { sign, type KeyObject } from 'node:crypto';
import { bundleToJSON } from '@sigstore/bundle';
import type { Signer } from '@sigstore/sign';
import { encodeDecision, type Decision } from '../trust/decision.js';
import { PAYLOAD_TYPE } from '../trust/envelope.js';
import { keyHint, publicPem } from '../trust/keys.js';

export type { Signer };

export function keySigner(privateKey: KeyObject): Signer {
  const key = { $case: 'publicKey', publicKey: publicPem(privateKey), hint: keyHint(privateKey) } as const;
  return { sign: (data) => Promise.resolve({ signature: sign('sha256', data, privateKey), key }) };
}

/** A Sigstore bundle, as JSON, that no log has seen yet. */
export async function signDecision(decision: Decision, signer: Signer): Promise<unknown> {
  const data = encodeDecision(decision);
  const { DSSEBundleBuilder } = await import('@sigstore/sign');
  const builder = new DSSEBundleBuilder({ signer, witnesses: [] });
  return bundleToJSON(await builder.create({ data, type: PAYLOAD_TYPE }));
}
