import type { KeyObject } from 'node:crypto';
import type { Envelope } from '../trust/envelope.js';
import { publicKeyOf } from '../trust/keys.js';
import { verifyRecordedPolicy } from '../trust/new-log.js';
import { followPolicies, meetsThreshold, type TrustedPolicy } from '../trust/policy-chain.js';
import type { Trust } from '../trust/trust-file.js';
import { unsound } from './record.js';

/** Every policy from the first, tied to the pinned root keys at the version that the trust file names. */
export class PolicyChain {
  readonly #logKeys = new Set<string>();
  #current: TrustedPolicy | undefined;
  readonly #notes: string[] = [];

  constructor(private readonly trust: Trust | undefined) {}

  get current(): TrustedPolicy {
    if (!this.#current) throw unsound('The record must begin with the first policy.');
    return this.#current;
  }

  get logKeys(): KeyObject[] {
    return [...this.#logKeys].map(publicKeyOf);
  }

  add(envelope: Envelope): TrustedPolicy {
    const { trust } = this;
    const before = this.#current?.policy.version ?? 0;
    const next = verifyRecordedPolicy(this.#current, envelope);
    const { version, log } = next.policy;
    if (trust && before === 0 && !meetsThreshold(envelope, trust.roots)) {
      this.#notes.push(
        `The trust file's root keys did not sign policy ${version}, so they vouch only for later policies. To check the earlier ones too, use the organisation's first trust file.`,
      );
    }
    if (trust && before < trust.minPolicyVersion && version >= trust.minPolicyVersion) {
      followPolicies(trust, undefined, [envelope]);
    }
    if (version > before + 1)
      this.#notes.push(`The registry lost the policies from ${before + 1} to ${version - 1}.`);
    this.#logKeys.add(log.key);
    return (this.#current = next);
  }

  /** Refuses a chain that ended before it met the pinned keys. Returns what the reader should know. */
  checkPinned(): string[] {
    if (!this.trust) return this.#notes;
    const { policy, envelope } = this.current;
    const pinned = this.trust.minPolicyVersion;
    if (policy.version >= pinned) return this.#notes;
    followPolicies({ ...this.trust, minPolicyVersion: policy.version }, undefined, [envelope]);
    return [
      ...this.#notes,
      `The record ends under policy ${policy.version}, and the trust file knows of policy ${pinned}.`,
    ];
  }
}
