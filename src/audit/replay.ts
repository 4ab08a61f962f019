// Takes the record one entry at a time, and asks `trust` of each what the registry should have asked.
import { openCheckpoint, type Checkpoint } from '../log/checkpoint.js';
import { leafHash } from '../log/hash.js';
import { counted, someOf } from '../snapshot/diff/names.js';
import { admit } from '../trust/admission.js';
import type { Approval } from '../trust/decision.js';
import { leafOf } from '../trust/entry.js';
import { checkpointUnder } from '../trust/inclusion.js';
import { checkLateEntry, citedCheckpoints, keptCheckpoint, uncarried } from '../trust/new-log.js';
import type { TrustedPolicy } from '../trust/policy-chain.js';
import type { Policy } from '../trust/policy.js';
import { ends, type RevocationRef } from '../trust/revocation.js';
import type { Trust } from '../trust/trust-file.js';
import { openUsageCommitment } from '../trust/usage.js';
import { openEntry } from '../trust/verify-bundle.js';
import { LoggedTimes } from './logged-times.js';
import { PolicyChain } from './policies.js';
import { loggedAt, refusalAt, unsound, type RecordedEntry } from './record.js';
import type { DecisionStep, Step } from './step.js';
import { WholeTree } from './tree.js';

export interface LoggedRevocation extends RevocationRef {
  index: number;
}

/** One that this record holds and the registry did not, when a new log started without it. */
export interface LostRevocation extends LoggedRevocation {
  server: string;
  origin: string;
}

/** After a refusal it is of no further use. */
export class Replay {
  /** Oldest first. */
  readonly logs: WholeTree[] = [];
  readonly chain: PolicyChain;
  /** What a reader should know of a record that is nonetheless sound. */
  readonly notes: string[] = [];
  /** Oldest first. */
  readonly lost: LostRevocation[] = [];
  #position = 0;
  readonly #times = new LoggedTimes();
  #lastLeaf: Buffer = Buffer.alloc(0);
  /** Who signed each statement in this log, and in the one before it. */
  #signers = new Map<string, string[]>();
  #formerSigners = new Map<string, string[]>();
  readonly #revocations = new Map<string, LoggedRevocation[]>();

  /** Without `trust`, nothing vouches for the first policy. */
  constructor(trust: Trust | undefined) {
    this.chain = new PolicyChain(trust);
  }

  /** How many entries it has taken. */
  get position(): number {
    return this.#position;
  }

  /** That of the entry last taken. */
  get lastLeaf(): Buffer {
    return this.#lastLeaf;
  }

  get log(): WholeTree {
    const log = this.logs.at(-1);
    if (!log) throw unsound('The record must begin with the first policy.');
    return log;
  }

  /** Names the entry that comes next. */
  get nextName(): string {
    return entryName(this.logs.at(-1)?.size ?? 0, this.logs.length);
  }

  revocationsOf(server: string): readonly LoggedRevocation[] {
    return this.#revocations.get(server) ?? [];
  }

  take(recorded: RecordedEntry): Step {
    const name = this.nextName;
    try {
      const step = this.#open(recorded);
      this.#lastLeaf = leafOf(recorded.entry);
      this.log.append(leafHash(this.#lastLeaf));
      this.#position += 1;
      const note = this.#times.noteOn(step, name);
      if (note) this.notes.push(note);
      return step;
    } catch (error) {
      throw badEntry(name, error);
    }
  }

  /** The checkpoint, if a key that any policy gave the log signed it. */
  openCheckpoint(note: string): Checkpoint | undefined {
    return this.chain.logKeys.map((key) => openCheckpoint(note, key)).find(Boolean);
  }

  /** Checks that the current log key signed exactly the entries taken. */
  checkEnd(note: string): void {
    const checkpoint = checkpointUnder(this.chain.current.policy, note);
    if (!checkpoint) throw unsound("The checkpoint is not signed by the last policy's log key.");
    if (checkpoint.size !== this.log.size || !this.log.extends(checkpoint)) {
      throw unsound(
        `The ${this.log.size} entries of the log do not give its checkpoint of ${checkpoint.size}.`,
      );
    }
  }

  #open(recorded: RecordedEntry): Step {
    const { index, kind, entry } = recorded;
    if ((entry.verifier === undefined) !== (kind === 'policy' || kind === 'usage')) {
      throw unsound(`It is not of the kind that it claims, ${kind}.`);
    }
    if (kind === 'policy' && index === 0) this.#startLog(this.chain.add(entry.envelope));
    else if (index !== this.log.size) throw unsound(`Entry ${index} stands in its place.`);
    else if (kind === 'policy' && this.chain.add(entry.envelope).policy.log.origin !== this.log.origin) {
      throw unsound('It starts a new log, and so must be entry 0 of that log.');
    }
    const { policy } = this.chain.current;
    const placed = { position: this.#position, index, loggedAt: loggedAt(recorded), entry, policy };
    if (kind === 'policy') return { ...placed, kind };
    if (kind !== 'usage') return Object.assign(placed, this.#admit(recorded, policy));
    const commitment = openUsageCommitment(entry, policy);
    if (Math.floor(Date.parse(commitment.signedAt) / 1000) !== recorded.integratedTime) {
      throw unsound('Its time is not the one that it was signed with.');
    }
    return { ...placed, kind, commitment };
  }

  #admit(
    recorded: RecordedEntry,
    policy: Policy,
  ): Pick<DecisionStep, 'kind' | 'decision' | 'approver' | 'id'> {
    const now = loggedAt(recorded);
    // The log keeps whole seconds, and the registry may have judged the signer's clock at the end of one.
    const signed = openEntry(recorded.entry, policy, new Date(now.getTime() + 999));
    const { decision, approver, id } = signed;
    const { kind, server, digest, checkpoint } = decision;
    if (kind !== recorded.kind) throw unsound(`It is not of the kind that it claims, ${recorded.kind}.`);
    // Its bytes take a third of the memory.
    const key = Buffer.from(id.slice(-64), 'hex').toString('latin1');
    const signers = this.#signers.get(key) ?? [];
    if (signers.includes(approver)) throw unsound('It repeats an earlier entry.');
    const revocations = this.#revocations.get(server) ?? [];
    admit(signed, { policy, now, revocations, requesters: [], rootAt: this.log.rootAt(checkpoint.size) });
    checkLateEntry(signed, policy, this.#formerSigners.has(key));
    if (decision.kind === 'approval') this.#checkNotRevived(decision, policy);
    this.#signers.set(key, signers.concat(approver));
    if (kind === 'revocation') {
      revocations.push({ id, digest, index: recorded.index });
      this.#revocations.set(server, revocations);
    }
    return { kind, decision, approver, id };
  }

  #checkNotRevived(approval: Approval, policy: Policy): void {
    const { server, checkpoint } = approval;
    const ending = this.lost.find(
      (lost) => lost.server === server && lost.origin === checkpoint.origin && ends(lost, approval, policy),
    );
    if (ending) throw unsound(`It was revoked by entry ${ending.index} of the previous log, which was lost.`);
  }

  #startLog({ policy }: TrustedPolicy): void {
    if (this.logs.some(({ origin }) => origin === policy.log.origin)) {
      throw unsound('It claims to start a log that has already begun.');
    }
    const { previous } = policy.log;
    if (previous?.kept === null) {
      this.notes.push(
        `The root keys state in policy ${policy.version} that the registry lost its earlier log, of ${previous.checkpoint.size} entries.`,
      );
      // A registry that kept nothing has no approval to carry.
      this.#signers.clear();
    } else if (this.logs.length > 0) this.#endLog(policy);
    if (this.logs.length > 0) this.#checkCarried(policy);
    this.logs.push(new WholeTree(policy.log.origin));
    [this.#formerSigners, this.#signers] = [this.#signers, new Map<string, string[]>()];
    this.#revocations.clear();
  }

  /** Only a revocation that the registry had lost may be left behind. */
  #checkCarried(policy: Policy): void {
    const { log } = this;
    const logged = [...this.#revocations].flatMap(([server, all]) =>
      all.map((one) => ({ ...one, server, origin: log.origin })),
    );
    const left = uncarried(logged, policy);
    const kept = keptCheckpoint(policy);
    const keptSize = kept && log.extends(kept) ? kept.size : 0;
    const dropped = left.find(({ index }) => index < keptSize);
    if (dropped) throw unsound(`It starts a new log without the revocation in entry ${dropped.index}.`);
    for (const revocation of left) this.lost.push(revocation);
    if (left.length > 0) this.notes.push(describeLost(left));
  }

  /** The root keys' citation is what binds the old log to the new one. */
  #endLog(policy: Policy): void {
    const { log } = this;
    const { version } = policy;
    const { previous } = policy.log;
    const cited = citedCheckpoints(policy).find((checkpoint) => log.extends(checkpoint));
    if (!previous || !cited) {
      throw unsound(
        `Policy ${version} starts a new log, and the entries before it are not those that it cites.`,
      );
    }
    const old = `log ${this.logs.length}`;
    if (cited !== previous.checkpoint) {
      this.notes.push(
        `The root keys state in policy ${version} that ${old} had a history of ${previous.checkpoint.size} entries which the registry lost. It kept ${cited.size}.`,
      );
    }
    if (log.size > cited.size) {
      this.notes.push(
        `Policy ${version} cites only the first ${cited.size} of the ${log.size} entries of ${old}.`,
      );
    }
  }
}

export function describeLost(lost: LostRevocation[]): string {
  const servers = someOf([...new Set(lost.map(({ server }) => server))]);
  return `A new log started after the registry lost ${counted(lost.length, 'revocation')}, of ${servers}. Revoke again what should stay revoked.`;
}

/** `log` counts from one. */
export function entryName(index: number, log: number): string {
  return log > 1 ? `${index} of log ${log}` : String(index);
}

export function badEntry(name: string, error: unknown): unknown {
  return refusalAt(`The first bad entry is ${name}.`, error);
}
