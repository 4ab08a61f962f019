// A followed status together with its snapshots: what a guard needs.
import type { Digest } from '../../snapshot/snapshot.js';
import { checkServerName } from '../../trust/names.js';
import { Refusal } from '../../trust/refusal.js';
import { homeOf, type Home } from '../home.js';
import type { Standing, StandingSource } from '../standing.js';
import { asRefusal, Follower } from './follower.js';
import type { Held } from './holdings.js';
import { CONFIRM_WAIT_MS, ENDED_SNAPSHOTS_KEPT, REVOKED_SNAPSHOTS_KEPT } from './limits.js';
import { Snapshots } from './snapshots.js';
import { MAX_TIMER_MS, waitFor } from './wait.js';

/** Reads no file and opens no connection until the first `load()`. */
export function openStanding({ server, home }: { server: string; home?: string | Home }): StandingSource {
  return new FollowedStanding(checkServerName(server), homeOf(home));
}

class FollowedStanding implements StandingSource {
  readonly #listeners: (() => void)[] = [];
  #parts: { follower: Follower; snapshots: Snapshots } | undefined;
  #standing: Standing | undefined;
  #loading: Promise<Standing> | undefined;
  #snapshotsLoaded: Promise<void> = Promise.resolve();
  #closed = false;

  constructor(
    private readonly server: string,
    private readonly home: Home,
  ) {}

  current(): Standing | undefined {
    // Asking the follower is what lets time take effect.
    return this.#parts?.follower.current() && this.#standing;
  }

  async load(): Promise<Standing> {
    this.#loading ??= this.current() ? undefined : this.#load().finally(() => (this.#loading = undefined));
    return (await this.#loading) ?? (this.#standing as Standing);
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  close(): void {
    this.#closed = true;
    this.#parts?.follower.close();
  }

  async #load(): Promise<Standing> {
    if (this.#closed) throw new Refusal('stale', 'The guard is closed. Connect again.');
    const { follower, snapshots } = this.#open();
    const held = await follower.load();
    const canServe = held.verdict.approved.some(({ digest }) => snapshots.get(digest));
    await waitFor(
      this.#snapshotsLoaded,
      canServe || held.verdict.approved.length === 0 ? CONFIRM_WAIT_MS : MAX_TIMER_MS,
    );
    this.#publish(snapshots, follower.current(), true);
    const standing = this.current();
    if (standing) return standing;
    throw (
      snapshots.failure ??
      new Refusal('stale', `The status of ${this.server} changed while it was read. Try again.`)
    );
  }

  #open(): { follower: Follower; snapshots: Snapshots } {
    if (this.#parts) return this.#parts;
    try {
      const follower: Follower = new Follower(this.home, this.server, () =>
        this.#update(follower, snapshots),
      );
      const snapshots = new Snapshots(follower);
      return (this.#parts = { follower, snapshots });
    } catch (error) {
      throw asRefusal(error);
    }
  }

  /** What takes away is published at once. What adds follows when its snapshot has come. */
  #update(follower: Follower, snapshots: Snapshots): void {
    const held = follower.current();
    if (held) {
      this.#snapshotsLoaded = snapshots.keep(digestsOf(held)).then(() => {
        const latest = follower.current();
        if (latest && isIncomplete(latest, snapshots)) follower.retry();
        this.#publish(snapshots, latest, true);
      });
    }
    this.#publish(snapshots, held, false);
  }

  #publish(snapshots: Snapshots, held: Held | undefined, waited: boolean): void {
    // A first standing waits for its snapshots. Without one of them an honest server would look changed.
    const ready =
      held &&
      (waited || this.#standing !== undefined || digestsOf(held).every((digest) => snapshots.get(digest)));
    const standing = ready ? standingOf(held, snapshots) : undefined;
    if (this.#closed || outline(standing) === outline(this.#standing)) return;
    this.#standing = standing;
    // Later, so that a listener never runs inside `current()`.
    for (const listener of this.#listeners) queueMicrotask(listener);
  }
}

/** In observe mode only a revocation stops a server, and the guard knows a revoked one by its snapshot. */
function digestsOf({ verdict: { approved, ended, observing } }: Held): Digest[] {
  const revoked = observing ? ended.filter(({ code }) => code === 'revoked') : [];
  return [
    ...approved,
    ...ended.slice(0, ENDED_SNAPSHOTS_KEPT),
    ...revoked.slice(0, REVOKED_SNAPSHOTS_KEPT),
  ].map(({ digest }) => digest);
}

/** A digest may be revoked with no snapshot in the registry, so only an outage is a reason to ask for it again. */
function isIncomplete(held: Held, snapshots: Snapshots): boolean {
  return (
    held.verdict.approved.some(({ digest }) => !snapshots.get(digest)) ||
    digestsOf(held).some((digest) => snapshots.isDelayed(digest))
  );
}

/** Undefined when something is approved but none of it has come: that is no reason to say "unapproved". */
function standingOf({ verdict, status }: Held, snapshots: Snapshots): Standing | undefined {
  const approved = verdict.approved.flatMap(({ digest, terms, approvers, signedAt, expiresAt }) => {
    const snapshot = snapshots.get(digest);
    return snapshot ? [{ digest, terms, approvers, signedAt, expiresAt, snapshot }] : [];
  });
  if (approved.length === 0 && verdict.approved.length > 0) return undefined;
  const ended = verdict.ended.map(({ digest, code }) => {
    const snapshot = snapshots.get(digest);
    return { digest, code, snapshot, exclude: snapshot && excludedFrom(digest, status) };
  });
  return { approved, ended, revoked: verdict.revoked, observing: verdict.observing };
}

function excludedFrom(digest: Digest, { approvals }: Held['status']): string[] {
  return approvals.flatMap(({ approval }) => (approval.digest === digest ? approval.terms.exclude : []));
}

/** Equal for standings of equal content. A digest stands for its snapshot. */
function outline(standing: Standing | undefined): string {
  const brief = (part: { snapshot?: unknown }): object => ({
    ...part,
    snapshot: !!part.snapshot,
  });
  return standing
    ? JSON.stringify({
        ...standing,
        approved: standing.approved.map(brief),
        ended: standing.ended.map(brief),
      })
    : '';
}
