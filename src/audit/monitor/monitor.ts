import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import type { RegistryClient } from '../../client/api/registry-client.js';
import { makePrivateFolder } from '../../client/private-file.js';
import { UsageError } from '../../trust/errors.js';
import type { Trust } from '../../trust/trust-file.js';
import { MONITOR_LOCK_MS } from '../limits.js';
import { refusalAt } from '../record.js';
import { LOCK, MonitorFolder } from './folder.js';
import { LogFollower } from './follower.js';
import { Misconduct } from './misconduct.js';
import { compareStatuses } from './statuses.js';

const FINDING_FORMAT = 'toolvouch.finding/v1';

export interface Round {
  entries: number;
  statuses: number;
  /** A signed note. */
  checkpoint: string;
}

export class Monitor {
  /** Where the last round's evidence is, if it found misconduct. */
  evidenceFile: string | undefined;
  #follower: LogFollower | undefined;

  private constructor(
    private readonly path: string,
    private readonly registry: RegistryClient,
    private readonly trust: Trust,
    readonly close: () => Promise<void>,
  ) {}

  static async open(path: string, registry: RegistryClient, trust: Trust): Promise<Monitor> {
    try {
      makePrivateFolder(path);
      const release = await lock(path, { lockfilePath: join(path, LOCK), stale: MONITOR_LOCK_MS });
      return new Monitor(path, registry, trust, release);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      throw new UsageError(
        `Another monitor is using ${path}. If it was killed, try again in ${MONITOR_LOCK_MS / 1000} seconds.`,
      );
    }
  }

  /** Throws a `Misconduct`, after saving its evidence. After any other failure the next round may succeed. */
  async round(): Promise<Round> {
    const follower = (this.#follower ??= await this.#load());
    const { replay, folder } = follower;
    try {
      await follower.catchUp();
      const statuses = await compareStatuses(follower, this.registry);
      return { entries: replay.position, statuses, checkpoint: folder.checkpoint as string };
    } catch (error) {
      if (!follower.isLevel) this.#follower = undefined;
      if (!(error instanceof Misconduct)) throw error;
      const { kind, message, evidence } = error;
      this.evidenceFile = await folder.saveEvidence({
        format: FINDING_FORMAT,
        kind,
        message,
        foundAt: new Date(),
        ...evidence,
        policy: replay.chain.current.envelope,
      });
      throw error;
    }
  }

  async #load(): Promise<LogFollower> {
    try {
      return await LogFollower.load(new MonitorFolder(this.path), this.registry, this.trust);
    } catch (error) {
      throw refusalAt(`The monitor's own copy in ${this.path} does not verify.`, error);
    }
  }
}
