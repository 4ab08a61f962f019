import { setTimeout as sleep } from 'node:timers/promises';
import type { Inquire } from '../../mcp/inquiry.js';
import { Coverage } from '../../snapshot/coverage.js';
import {
  digestOf,
  encodeSnapshot,
  SNAPSHOT_FORMAT,
  type Digest,
  type Snapshot,
} from '../../snapshot/snapshot.js';
import { DEFAULT_TERMS } from '../../snapshot/terms.js';
import { HOUR_MS } from '../../time/units.js';
import type { Standing } from '../standing.js';
import type { GuardHost, RequestDesk } from './host.js';
import { FILING_GRACE_MS, FILING_RETRIES_MS, MAX_REQUESTS_PER_HOUR } from './limits.js';
import type { Upstream } from './upstream.js';
import { hasDrift, type Ruling } from './ruling.js';

/** Files a request for what the guard could not allow. It works in the background, and no ruling waits for it. */
export class Filer {
  private filed: { digest: Digest; coverage: Coverage; base: Digest | undefined } | undefined;
  private latest: { ruling: Ruling; standing: Standing } | undefined;
  private working: Promise<void> | undefined;
  private startTimes: number[] = [];

  constructor(
    private readonly host: GuardHost,
    private readonly desk: RequestDesk,
    private readonly upstream: Upstream,
    private readonly rulingNow: () => Ruling,
  ) {}

  get url(): string {
    return this.desk.url(this.working ? undefined : this.filed?.digest);
  }

  onRuling(ruling: Ruling, standing: Standing | undefined): void {
    const { code } = ruling;
    const isNews = code === undefined ? hasDrift(ruling) : code === 'changed' || code === 'unapproved';
    if (!isNews || !standing || this.isFiled(ruling)) return;
    this.latest = { ruling, standing };
    this.working ??= this.work();
  }

  /** Gives a request that is under way the chance to arrive. */
  async finish(): Promise<void> {
    if (this.working) await Promise.race([this.working, sleep(FILING_GRACE_MS, undefined, { ref: false })]);
  }

  private isFiled({ approval, uncovered, missing }: Ruling): boolean {
    const { coverage, base } = this.filed ?? {};
    if (!coverage || base !== approval?.digest) return false;
    return (
      uncovered.every((item) => coverage.exclusions.has(item.id) || coverage.contains(item)) &&
      !missing.some((id) => coverage.names(id))
    );
  }

  private async work(): Promise<void> {
    // The ruling that started this goes out first.
    await new Promise(setImmediate);
    for (let next = this.latest; next; next = this.latest) {
      this.latest = undefined;
      this.startTimes = this.startTimes.filter((time) => Date.now() - time < HOUR_MS);
      if (this.isFiled(next.ruling) || this.startTimes.length >= MAX_REQUESTS_PER_HOUR) continue;
      this.startTimes.push(Date.now());
      // A server that cannot be surveyed is still refused, and `capture` can say what is wrong with it.
      await this.file(next.ruling, next.standing).catch(() => undefined);
    }
    this.working = undefined;
  }

  private async file(ruling: Ruling, standing: Standing): Promise<void> {
    const snapshot: Snapshot = { format: SNAPSHOT_FORMAT, ...(await this.snapshotFor(ruling, standing)) };
    const bytes = encodeSnapshot(snapshot);
    const coverage = new Coverage(snapshot, DEFAULT_TERMS, this.host.surroundings.machine);
    this.filed = { digest: digestOf(bytes), coverage, base: ruling.approval?.digest };
    await this.send(bytes, this.filed.digest, 0);
  }

  private async snapshotFor(ruling: Ruling, { approved }: Standing): Promise<Omit<Snapshot, 'format'>> {
    const { launch, surroundings } = this.host;
    if (launch === undefined || ruling.approval || ruling.observing) {
      const { driftSnapshot } = await import('./drift-snapshot.js');
      return driftSnapshot(this.upstream, this.inquire, ruling, surroundings);
    }
    // The server may not be started, so the launch is all that is new.
    return { items: [], uncaptured: [], ...approved[0]?.snapshot, launch: surroundings.launch };
  }

  /** The survey stops when the server is revoked. */
  private readonly inquire: Inquire = (deadlineMs, work) => {
    const isRevoked = this.rulingNow().code === 'revoked';
    return isRevoked
      ? Promise.reject(new Error('The server is revoked.'))
      : this.upstream.inquireAs(this.upstream.envelope)(deadlineMs, work);
  };

  private async send(bytes: Uint8Array, digest: Digest, attempt: number): Promise<void> {
    try {
      if (this.filed?.digest === digest) await this.desk.file(bytes);
    } catch {
      const pause = FILING_RETRIES_MS[attempt];
      if (pause) setTimeout(() => void this.send(bytes, digest, attempt + 1), pause).unref();
    }
  }
}
