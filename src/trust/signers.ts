// Who signed a bundle: the one path for local keys, outside signers and keyless certificates.
import type { KeyObject } from 'node:crypto';
import { Verifier, type SignedEntity, type Signer, type TrustMaterial } from '@sigstore/verify';
import { logIdOf } from '../log/checkpoint.js';
import { logUrl } from './bundle.js';
import { certificateTrust } from './certificate-trust.js';
import { keyHint, publicKeyOf, publicPem } from './keys.js';
import type { Policy } from './policy.js';
import { Refusal } from './refusal.js';

export interface Identified {
  approver: string;
  /** The policy's key that signed. Undefined for a certificate. */
  key: string | undefined;
}

const ALWAYS = { start: new Date(0), end: new Date(8.64e15) };
const byPolicy = new WeakMap<Policy, Signers>();

export function signersOfPolicy(policy: Policy): Signers {
  let signers = byPolicy.get(policy);
  if (!signers) byPolicy.set(policy, (signers = new Signers(policy)));
  return signers;
}

class Signers {
  readonly #keys = new Map<string, KeyObject>();
  readonly #holders = new Map<KeyObject, Identified>();
  readonly #withLog: Verifier;
  readonly #withoutLog: Verifier;

  constructor(private readonly policy: Policy) {
    for (const { name, keys } of policy.approvers) {
      for (const pem of keys) {
        const key = publicKeyOf(pem);
        this.#keys.set(keyHint(key), key);
        this.#holders.set(key, { approver: name, key: publicPem(key) });
      }
    }
    const logKey = publicKeyOf(policy.log.key);
    const material: TrustMaterial = {
      certificateAuthorities: [],
      ctlogs: [],
      ...(policy.keyless && certificateTrust(policy.keyless.trustedRoot)),
      timestampAuthorities: [],
      tlogs: [{ logID: logIdOf(logKey), baseURL: logUrl(policy), publicKey: logKey, validFor: ALWAYS }],
      // Retirement is a rule of the quorum, not of the signature.
      publicKey: (hint) => ({ publicKey: this.#keys.get(hint) ?? stranger(), validFor: () => true }),
    };
    // A private Fulcio may run without a CT log.
    const ctlogThreshold = Math.min(material.ctlogs.length, 1);
    this.#withLog = new Verifier(material, { ctlogThreshold });
    this.#withoutLog = new Verifier(material, { ctlogThreshold, tlogThreshold: 0 });
  }

  /** For a key that the caller has seen sign. */
  holderOf(pem: string): Identified {
    return this.#holders.get(this.#keys.get(keyHint(pem)) ?? stranger()) ?? stranger();
  }

  /** Checks the signature, the log's timestamp and the inclusion proof. */
  ofLogged(entity: SignedEntity): Identified {
    return this.#identify(this.#withLog, entity);
  }

  /** Checks the signature alone, for a caller that keeps or replays the log and so knows when the entry was made. */
  at(entity: SignedEntity, loggedAt: Date): Identified {
    // The library judges a certificate only at a log's timestamp, and reads just these fields of it.
    const tlogEntry = {
      logId: { keyId: Buffer.alloc(0) },
      integratedTime: String(Math.floor(loggedAt.getTime() / 1000)),
      inclusionPromise: { signedEntryTimestamp: Buffer.alloc(0) },
    } as SignedEntity['tlogEntries'][number];
    return this.#identify(this.#withoutLog, {
      ...entity,
      tlogEntries: [],
      timestamps: [{ $case: 'transparency-log', tlogEntry }],
    });
  }

  #identify(verifier: Verifier, entity: SignedEntity): Identified {
    let signer: Signer;
    try {
      signer = verifier.verify(entity);
    } catch (cause) {
      if (cause instanceof Refusal) throw cause;
      throw new Refusal(
        'invalid',
        "The bundle's signature, certificate or log entry does not verify. Sign it again.",
        { cause },
      );
    }
    const { key, identity } = signer;
    if (!identity) return this.#holders.get(key) ?? stranger();
    // Not the library's identity policy, which takes the subject for a regular expression.
    const holder = this.policy.approvers.find(({ identities }) =>
      identities.some(
        ({ issuer, subject }) =>
          issuer === identity.extensions?.issuer && subject === identity.subjectAlternativeName,
      ),
    );
    return holder ? { approver: holder.name, key: undefined } : stranger();
  }
}

function stranger(): never {
  throw new Refusal(
    'invalid',
    "The signer is not an approver in the policy. Sign with an approver's key, or add this one with `toolvouch policy`.",
  );
}
