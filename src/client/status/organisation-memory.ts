// What this home remembers of its organisation, whichever server's status brought it.
import { join } from 'node:path';
import { compareCheckpoints, FORK_FORMAT, type ForkEvidence } from '../../log/fork.js';
import type { Envelope } from '../../trust/envelope.js';
import type { SeenCheckpoint } from '../../trust/memory.js';
import { followPolicies, meetsThreshold, type TrustedPolicy } from '../../trust/policy-chain.js';
import { readPolicy } from '../../trust/policy.js';
import { Refusal } from '../../trust/refusal.js';
import { rootFingerprint, type Trust } from '../../trust/trust-file.js';
import type { Home } from '../home.js';
import { fileNameFor } from './cache-files.js';
import type { RegistryLink } from './registry-link.js';
import { bestOf, Shelf } from './shelf.js';

export class OrganisationMemory {
  readonly trust: Trust;
  /** For what stays true when trust.json is replaced. */
  readonly folder: string;
  /** For what was verified under the root keys in trust.json. */
  readonly pinnedFolder: string;
  readonly #policies: Shelf<{ version: number; envelope: Envelope }>;
  readonly #checkpoints: Shelf<SeenCheckpoint>;
  readonly #forks: Shelf<ForkEvidence & { origin: string; policy: Envelope }>;
  #policy: TrustedPolicy | undefined;

  constructor(home: Home) {
    this.trust = home.trust();
    this.folder = join(home.cacheFolder, 'status', fileNameFor(this.trust.organisation));
    this.pinnedFolder = join(this.folder, 'roots', fileNameFor(rootFingerprint(this.trust.roots)));
    this.#policies = new Shelf(join(this.pinnedFolder, 'policies'));
    this.#checkpoints = new Shelf(join(this.folder, 'checkpoints'));
    this.#forks = new Shelf(join(this.folder, 'forks'));
  }

  get policy(): TrustedPolicy | undefined {
    return this.#policy;
  }

  get checkpoints(): SeenCheckpoint[] {
    return this.#checkpoints.records;
  }

  read(): void {
    for (const shelf of [this.#policies, this.#checkpoints, this.#forks]) shelf.read();
    for (const { version, envelope } of this.#policies.records) {
      if (version < this.trust.minPolicyVersion || version <= (this.#policy?.policy.version ?? 0)) continue;
      this.#policy = { policy: readPolicy(envelope), envelope };
    }
  }

  /** Returns the newest policy known, which may be newer than any of these. */
  async learnPolicies(envelopes: readonly Envelope[]): Promise<TrustedPolicy> {
    const newest = followPolicies(this.trust, this.#policy, envelopes);
    if (newest === this.#policy) return newest;
    this.#policy = newest;
    const { version } = newest.policy;
    await this.#policies.put({ version, envelope: newest.envelope }, (other) => other.version <= version);
    return newest;
  }

  /** The same for one policy, asking for those in between only when the root keys have changed. */
  async learnPolicy(envelope: Envelope, version: number, link: RegistryLink): Promise<TrustedPolicy> {
    const known = this.#policy?.policy;
    const knownVersion = known?.version ?? this.trust.minPolicyVersion - 1;
    const needsChain = version > knownVersion + 1 && !meetsThreshold(envelope, (known ?? this.trust).roots);
    return this.learnPolicies([...(needsChain ? await link.policies(knownVersion) : []), envelope]);
  }

  /** A fork stops every server until a policy starts a new log. */
  checkNoFork({ policy }: TrustedPolicy): void {
    const fork = this.#forks.records.find(({ origin }) => origin === policy.log.origin);
    if (!fork) return;
    throw new Refusal(
      'forked',
      `The registry signed two histories of its log. Give your security team the evidence in ${this.#forks.pathOf(fork)}.`,
      { cause: fork },
    );
  }

  /** Proves the checkpoint consistent with those remembered. With no link, it can compare only one of the same size. */
  async learnCheckpoint(
    latest: SeenCheckpoint,
    trusted: TrustedPolicy,
    link: RegistryLink | undefined,
  ): Promise<void> {
    const others = this.checkpoints.filter(
      ({ origin, size }) => origin === latest.origin && (link !== undefined || size === latest.size),
    );
    for (const other of others) {
      const [earlier, later] = other.size <= latest.size ? [other, latest] : [latest, other];
      const consistency =
        earlier.size === later.size ? undefined : await link?.consistency(earlier.size, later.size);
      const outcome = compareCheckpoints(earlier, later, consistency);
      if (outcome === 'unproven') {
        throw new Refusal(
          'invalid',
          'The registry did not prove that its log extends the one that this machine has seen. Tell your security team.',
        );
      }
      if (outcome === 'forked') {
        const notes = { earlier: earlier.note, later: later.note };
        await this.#forks.put(
          { format: FORK_FORMAT, origin: latest.origin, ...notes, consistency, policy: trusted.envelope },
          () => false,
        );
        this.checkNoFork(trusted);
      }
    }
    if (!link) return;
    // Only what was proved above is replaced. A checkpoint that arrived meanwhile stays, for the next comparison.
    const newest = bestOf([latest, ...others], (a, b) => a.size - b.size || b.issuedAt - a.issuedAt);
    await this.#checkpoints.put(newest, (other) => others.includes(other));
  }
}
