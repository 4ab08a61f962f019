// The approvals and revocations of the current log, as the record is read in order.
import type { Checkpoint } from '../log/checkpoint.js';
import type { Terms } from '../snapshot/terms.js';
import { isoTime } from '../time/text.js';
import type { Approval } from '../trust/decision.js';
import type { Entry } from '../trust/entry.js';
import { holderUnder } from '../trust/holder.js';
import type { Policy } from '../trust/policy.js';
import { judge, type SignedApproval, type Verdict } from '../trust/quorum.js';
import { ends, type RevocationRef } from '../trust/revocation.js';
import type { DecisionStep, PolicyStep, Step } from './step.js';

/** One key or certificate. A later policy may drop it, or rename its holder. */
interface Signer {
  approver: string;
  sample: { entry: Entry; loggedAt: Date };
}

export interface LedgerApproval extends SignedApproval {
  position: number;
}

/** An approval in a few dozen bytes, since a ledger holds every one. Times are in milliseconds. */
interface Packed extends Pick<Approval, 'digest' | 'terms' | 'checkpoint' | 'requester' | 'revocations'> {
  signer: Signer;
  position: number;
  signedAt: number;
  expiresAt: number;
  loggedAt: number;
}

const NONE: Approval['revocations'] = [];

export class Ledger {
  #policy: Policy | undefined;
  readonly #servers = new Map<string, { votes: Packed[]; revocations: RevocationRef[] }>();
  readonly #signers = new Map<string | undefined, Signer>();
  readonly #terms = new Map<string, Terms>();
  readonly #requesters = new Map<string, string>();
  readonly #checkpoints = new Map<string, Checkpoint>();

  servers(): string[] {
    return [...this.#servers.keys()];
  }

  take(step: Step): void {
    if (step.kind === 'policy') this.#takePolicy(step);
    else if (step.kind !== 'usage') this.#takeDecision(step);
  }

  /** Its `ended` is not whole: a revoked approval is forgotten. */
  verdict(server: string, now: Date, digest?: string | null): Verdict<LedgerApproval> {
    const { votes = [], revocations = [] } = this.#servers.get(server) ?? {};
    const policy = this.#policy as Policy;
    const approvals = votes
      .filter((vote) => !digest || vote.digest === digest)
      .map((vote) => unpack(vote, server, policy));
    return judge({ policy, server, approvals, revocations, now });
  }

  #takePolicy({ policy, index }: PolicyStep): void {
    this.#policy = policy;
    if (index === 0) {
      // The approvals that still stand are entered again. The names stay, for the monitor to ask about.
      for (const server of this.#servers.keys()) this.#servers.set(server, { votes: [], revocations: [] });
      this.#signers.clear();
    }
    for (const signer of this.#signers.values())
      signer.approver = holderUnder(policy, signer.sample.entry, signer.sample.loggedAt);
  }

  #takeDecision({ decision, approver, id, entry, loggedAt, position, policy }: DecisionStep): void {
    const record = kept(this.#servers, decision.server, { votes: [], revocations: [] });
    if (decision.kind === 'revocation') {
      const revocation = { id, digest: decision.digest };
      record.revocations.push(revocation);
      record.votes = record.votes.filter((vote) => !ends(revocation, vote, policy));
    }
    if (decision.kind !== 'approval') return;
    const terms = kept(this.#terms, JSON.stringify(decision.terms), decision.terms);
    // Once it is admitted, only the origin of an approval's checkpoint bears on a verdict.
    const checkpoint = kept(this.#checkpoints, decision.checkpoint.origin, decision.checkpoint);
    const { digest, requester, revocations } = decision;
    record.votes.push({
      digest,
      terms,
      checkpoint,
      requester: requester && kept(this.#requesters, requester, requester),
      revocations: revocations.length > 0 ? revocations : NONE,
      signer: kept(this.#signers, entry.verifier, { approver, sample: { entry, loggedAt } }),
      position,
      signedAt: Date.parse(decision.signedAt),
      expiresAt: Date.parse(decision.expiresAt),
      loggedAt: loggedAt.getTime(),
    });
  }
}

function unpack(vote: Packed, server: string, { organisation }: Policy): LedgerApproval {
  const { digest, terms, checkpoint, requester, revocations, signer, position, loggedAt } = vote;
  const approval: Approval = {
    kind: 'approval',
    organisation,
    server,
    digest,
    terms,
    checkpoint,
    requester,
    revocations,
    reason: '',
    signedAt: isoTime(vote.signedAt),
    expiresAt: isoTime(vote.expiresAt),
  };
  return { approval, approver: signer.approver, loggedAt: new Date(loggedAt), position };
}

function kept<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): Value {
  if (!map.has(key)) map.set(key, value);
  return map.get(key) as Value;
}
