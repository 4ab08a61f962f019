// Keeps the monitor's replay level with the registry's log, and proves each checkpoint consistent with the last.
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import { malformedAnswer } from '../../client/api/endpoint.js';
import type { RegistryClient } from '../../client/api/registry-client.js';
import { ORIGIN, parseCheckpoint, type Checkpoint } from '../../log/checkpoint.js';
import { compareCheckpoints, FORK_FORMAT, type ForkEvidence } from '../../log/fork.js';
import { answerConsistency, type Consistency } from '../../log/prove.js';
import { Refusal } from '../../trust/refusal.js';
import type { Trust } from '../../trust/trust-file.js';
import { Ledger } from '../ledger.js';
import { parseEntry } from '../record.js';
import { describeLost, Replay } from '../replay.js';
import type { Step } from '../step.js';
import type { MonitorFolder } from './folder.js';
import { Misconduct } from './misconduct.js';

export class LogFollower {
  /** False once it has taken entries that no checkpoint vouches for. Another must then be loaded from the folder. */
  isLevel = true;
  readonly replay: Replay;
  readonly ledger = new Ledger();
  /** The position of each server's last decision, and under the empty name that of the last policy. */
  readonly #changedAt = new Map<string, number>();

  private constructor(
    readonly folder: MonitorFolder,
    private readonly registry: RegistryClient,
    trust: Trust,
  ) {
    this.replay = new Replay(trust);
  }

  static async load(folder: MonitorFolder, registry: RegistryClient, trust: Trust): Promise<LogFollower> {
    const follower = new LogFollower(folder, registry, trust);
    for await (const step of folder.load(follower.replay)) follower.#note(step);
    return follower;
  }

  /** Whether the entries from `position` on hold a decision of the server, or a policy. */
  hasChanged(server: string, position: number): boolean {
    return [server, ''].some((name) => (this.#changedAt.get(name) ?? -1) >= position);
  }

  async catchUp(): Promise<void> {
    const note = await this.registry.checkpoint();
    const served = parseCheckpoint(note);
    if (!served) throw malformedAnswer();
    if (await this.#isHeld(note, served)) return;
    const { replay } = this;
    const told = replay.lost.length;
    this.isLevel = false;
    try {
      for (const origin of await this.#logsToRead()) await this.#follow(origin, served);
      replay.chain.checkPinned();
      replay.checkEnd(note);
    } catch (error) {
      if (!(error instanceof Refusal) || error instanceof Misconduct) throw error;
      // Nothing has yet shown that this is the organisation's registry.
      if (this.folder.checkpoint === undefined) throw error;
      throw new Misconduct('bad-entry', error.message, { held: this.folder.checkpoint, served: note });
    }
    await this.folder.commit(note);
    this.isLevel = true;
    // Told once, after the commit: an honest restore does this too, and the monitor must go on from it.
    const revocations = replay.lost.slice(told);
    if (revocations.length > 0)
      throw new Misconduct('lost-revocation', describeLost(revocations), { revocations, served: note });
  }

  /** For a verified checkpoint that is no larger than the copy. */
  checkPart(note: string, checkpoint: Checkpoint): void {
    const { log } = this.replay;
    if (log.extends(checkpoint)) return;
    const consistency = answerConsistency(checkpoint.size, log.size, log.hashOf);
    throw fork(note, this.folder.checkpoint as string, consistency);
  }

  /** Whether the copy already ends at this checkpoint. It throws if the two cannot both be true. */
  async #isHeld(note: string, served: Checkpoint): Promise<boolean> {
    const held = this.folder.checkpoint;
    if (held === undefined || !this.replay.logs.some(({ origin }) => origin === served.origin)) return false;
    const { log } = this.replay;
    const isSigned = this.replay.openCheckpoint(note) !== undefined;
    if (served.origin === log.origin && served.size > log.size) {
      const consistency = await this.registry.consistency(log.size, served.size);
      const outcome = compareCheckpoints(parseCheckpoint(held) as Checkpoint, served, consistency);
      if (outcome === 'forked') throw fork(held, note, consistency);
      return false;
    }
    if (isSigned && served.origin === log.origin) this.checkPart(note, served);
    if (isSigned && served.origin === log.origin && served.size === log.size) return true;
    const message = `The registry served a log of ${served.size} entries, older than the one that it showed before. If it was restored from a backup, it must catch up from this copy, or a policy must start a new log.`;
    throw new Misconduct('rollback', message, { held, served: note });
  }

  #reaches({ origin, size }: Checkpoint): boolean {
    const log = this.replay.logs.at(-1);
    return log?.origin === origin && log.size >= size;
  }

  /** The copy's last log, if the registry still has it, and those that the copy lacks. */
  async #logsToRead(): Promise<string[]> {
    const { origins } = await this.registry.call<{ origins: unknown }>('GET', '/v1/logs');
    if (!Array.isArray(origins)) throw malformedAnswer();
    const ended = this.replay.logs.slice(0, -1).map(({ origin }) => origin);
    return origins.map(String).filter((origin) => ORIGIN.test(origin) && !ended.includes(origin));
  }

  /** Reads one log to its end, or to the checkpoint. */
  async #follow(origin: string, served: Checkpoint): Promise<void> {
    while (!this.#reaches(served)) {
      const start = this.replay.logs.find((log) => log.origin === origin)?.size ?? 0;
      const steps: Step[] = [];
      for (const item of await this.#page(origin, start)) {
        if (!this.#reaches(served)) steps.push(this.replay.take(parseEntry(item)));
      }
      if (steps.length === 0) return;
      for (const step of steps) {
        this.#note(step);
        const digest = step.kind === 'approval' && step.decision.digest;
        if (digest && !this.folder.hasSnapshot(digest))
          await this.folder.addSnapshot(digest, await this.registry.snapshot(digest));
      }
      await this.folder.addSteps(steps);
    }
  }

  async #page(origin: string, start: number): Promise<unknown[]> {
    const path = `/v1/logs/${encodeURIComponent(origin)}/entries`;
    const { items } = await this.registry.call<{ items: unknown }>('GET', path, { query: { start } });
    if (!Array.isArray(items) || items.length > MAX_PAGE_ITEMS) throw malformedAnswer();
    return items as unknown[];
  }

  #note(step: Step): void {
    this.ledger.take(step);
    if (step.kind !== 'usage')
      this.#changedAt.set(step.kind === 'policy' ? '' : step.decision.server, step.position);
  }
}

function fork(earlier: string, later: string, consistency: Consistency): Misconduct {
  const evidence: ForkEvidence = { format: FORK_FORMAT, earlier, later, consistency };
  return new Misconduct('fork', 'The registry signed two histories of its log.', evidence);
}
