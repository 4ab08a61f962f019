import type { KeyObject } from 'node:crypto';
import type { Envelope } from '../trust/envelope.js';
import { publicKeyOf } from '../trust/keys.js';
import {
  followPolicies,
  meetsThreshold,
  verifyFirstPolicy,
  verifyNextPolicy,
  type TrustedPolicy,
} from '../trust/policy-chain.js';
import type { Trust } from '../trust/trust-file.js';
import { unsound } from './record.js';

/** Every policy from the first, tied to the pinned root keys at the version that the trust file names. */
export class PolicyChain {
  readonly #logKeys = new Set<string>();
  #current: TrustedPolicy | undefined;
  #pinnedFromFirst = true;

  constructor(private readonly trust: Trust | undefined) {}

  get current(): TrustedPolicy {
    if (!this.#current) throw unsound('The record must begin with the first policy.');
    return this.#current;
  }

  get logKeys(): KeyObject[] {
    return [...this.#logKeys].map(publicKeyOf);
  }

  add(envelope: Envelope): TrustedPolicy {
    const next = this.#current ? verifyNextPolicy(this.#current, envelope) : verifyFirstPolicy(envelope);
    const { version, log } = next.policy;
    if (this.trust && version === 1) this.#pinnedFromFirst = meetsThreshold(envelope, this.trust.roots);
    if (version === this.trust?.minPolicyVersion) followPolicies(this.trust, undefined, [envelope]);
    this.#logKeys.add(log.key);
    return (this.#current = next);
  }

  /** Refuses a chain that ended before it met the pinned keys. Returns what the reader should know. */
  checkPinned(): string[] {
    if (!this.trust) return [];
    const { policy, envelope } = this.current;
    const pinned = this.trust.minPolicyVersion;
    const notes = [];
    if (policy.version < pinned) {
      followPolicies({ ...this.trust, minPolicyVersion: policy.version }, undefined, [envelope]);
      notes.push(
        `The record ends under policy ${policy.version}, and the trust file knows of policy ${pinned}.`,
      );
    }
    if (!this.#pinnedFromFirst) {
      notes.push(
        "The trust file's root keys did not sign policy 1, so they vouch only for the later policies. To check the earlier ones too, use the organisation's first trust file.",
      );
    }
    return notes;
  }
}
