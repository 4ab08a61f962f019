// Keeps one server's verified status current: from the cache, exported files, fetches and the stream.
import { setMaxListeners } from 'node:events';
import { parseCheckpoint } from '../../log/checkpoint.js';
import { messageOf } from '../../trust/errors.js';
import { Refusal } from '../../trust/refusal.js';
import { readStatus, type ClaimedStatus } from '../../trust/status.js';
import { revocationsIn } from '../../trust/verify-status.js';
import { expiryWarnings } from '../../trust/warnings.js';
import type { Home } from '../home.js';
import { Holdings, type Held } from './holdings.js';
import { fetchAndTake, takePushed, type Taken } from './intake.js';
import { CONFIRM_WAIT_MS, MAX_PROOF_PAUSE_MS, MAX_UNCONFIRMED_MS, MIN_PROOF_PAUSE_MS } from './limits.js';
import { OrganisationMemory } from './organisation-memory.js';
import { RegistryLink } from './registry-link.js';
import { ServerMemory } from './server-memory.js';
import { Subscription } from './subscription.js';
import { between, MAX_TIMER_MS, waitFor } from './wait.js';

const warned = new Set<string>();

export class Follower {
  readonly holdings: Holdings;
  readonly link: RegistryLink;
  readonly #closing = new AbortController();
  #subscription: Subscription | undefined;
  #chosen: Held | Refusal | undefined;
  /** Why the last answer was not taken. */
  #failure: Refusal | undefined;
  #confirmedAt = 0;
  #fetching: Promise<void> | undefined;
  #pushed: ClaimedStatus | undefined;
  #pause: NodeJS.Timeout | undefined;
  #draining = false;
  #expiry: NodeJS.Timeout | undefined;

  constructor(
    home: Home,
    private readonly server: string,
    private readonly onChange: () => void = () => undefined,
  ) {
    const organisation = new OrganisationMemory(home);
    const { signal } = this.#closing;
    setMaxListeners(0, signal);
    this.holdings = new Holdings(new ServerMemory(organisation, server));
    this.link = new RegistryLink(home, organisation.trust.registry, { signal, background: true });
  }

  /** No I/O. It reads the clock itself, because a timer runs late on a machine that slept. */
  current(): Held | undefined {
    if (this.#chosen instanceof Refusal || !this.#chosen) return undefined;
    if (Date.now() < this.#chosen.until) return this.#chosen;
    return this.#choose();
  }

  /** The registry is reachable but pushes nothing, and was last asked a while ago. */
  get overdue(): boolean {
    return !this.#subscription?.live && !this.#failure && Date.now() - this.#confirmedAt > MAX_UNCONFIRMED_MS;
  }

  /** Asks the registry. With a fresh status at hand it waits only briefly for the answer. */
  async load(): Promise<Held> {
    const fetching = this.#fetch();
    const exportFailure = await this.holdings.readExports().then(() => undefined, asRefusal);
    await waitFor(fetching, this.#choose(false) ? CONFIRM_WAIT_MS : MAX_TIMER_MS);
    this.#subscribe();
    const held = this.#choose();
    if (held) return held;
    throw this.#explain(exportFailure);
  }

  /** Asks again soon, for a caller whose own request failed. */
  retry(): void {
    this.#subscription?.retry();
  }

  close(): void {
    this.#closing.abort();
    clearTimeout(this.#pause);
    clearTimeout(this.#expiry);
    this.#chosen = undefined;
  }

  #explain(exportFailure: Refusal | undefined): Refusal {
    const own = this.#chosen instanceof Refusal ? this.#chosen : undefined;
    const causes = [exportFailure, own, this.#failure].filter((cause) => cause !== undefined);
    const decisive =
      causes.find(({ code }) => code === 'forked') ?? causes.find(({ code }) => code !== 'stale');
    const messages = [
      `There is no fresh status of ${this.server}.`,
      ...new Set(causes.map(({ message }) => message)),
    ];
    return decisive ?? new Refusal('stale', messages.join(' '), { cause: this.#failure });
  }

  #subscribe(): void {
    const { signal } = this.#closing;
    if (this.#subscription || signal.aborted) return;
    const stream = (onLive: () => void): Promise<void> =>
      this.link.watch(this.server, (status) => {
        this.#push(readStatus(status));
        onLive();
      });
    // `load()` reports a file that cannot be read.
    const poll = async (): Promise<void> => {
      const fetching = this.#fetch();
      await this.holdings.readExports().catch(() => undefined);
      this.#choose();
      await fetching;
    };
    this.#subscription = new Subscription({ stream, poll }, signal);
  }

  #fetch(): Promise<void> {
    return (this.#fetching ??= this.#take(fetchAndTake(this.holdings.memory, this.link, true)).finally(() => {
      this.#fetching = undefined;
    }));
  }

  #push(claimed: ClaimedStatus): void {
    if (!this.#failure && claimed.envelope.payload === this.current()?.status.envelope.payload) return;
    // Only the latest waits, so a flood of events takes no memory.
    this.#pushed = claimed;
    clearTimeout(this.#pause);
    // A whole fleet asking for proofs at once would hold up the registry while it still has guards to tell.
    const pause = this.#applyRevocations(claimed) ? between(MIN_PROOF_PAUSE_MS, MAX_PROOF_PAUSE_MS) : 0;
    this.#pause = setTimeout(() => void this.#drain(), pause).unref();
  }

  /** A revocation waits for no proof, no disk and no earlier status. Returns whether one was new. */
  #applyRevocations(claimed: ClaimedStatus): boolean {
    const { memory } = this.holdings;
    const policy = memory.organisation.policy?.policy;
    if (!policy || claimed.revocations.length === 0) return false;
    if (parseCheckpoint(claimed.checkpoint)?.origin !== policy.log.origin) return false;
    const known = memory.revocations.length;
    try {
      void memory.learnRevocations(revocationsIn(claimed, policy, this.server), policy.log.origin);
    } catch {
      // The log key may have changed. The full check decides.
      return false;
    }
    this.#choose();
    return memory.revocations.length > known;
  }

  async #drain(): Promise<void> {
    if (this.#draining) return;
    this.#draining = true;
    const { memory } = this.holdings;
    for (let claimed; (claimed = this.#pushed);) {
      this.#pushed = undefined;
      await this.#take(takePushed(claimed, memory, this.link));
    }
    this.#draining = false;
  }

  /** An answer that fails is treated like an outage: what is held stays, until it expires. */
  async #take(taking: Promise<Taken>): Promise<void> {
    try {
      this.holdings.note(await taking);
      this.#failure = undefined;
      this.#confirmedAt = Date.now();
    } catch (error) {
      this.#failure = asRefusal(error);
      this.retry();
    }
    this.#choose();
  }

  /** Until `publish`, a cached status is not used: the registry may be about to say that it is revoked. */
  #choose(publish = this.#subscription !== undefined): Held | undefined {
    if (this.#closing.signal.aborted) return undefined;
    const now = new Date();
    const chosen = this.holdings.choose(now);
    const held = chosen instanceof Refusal ? undefined : chosen;
    if (!publish) return held;
    this.#chosen = chosen;
    clearTimeout(this.#expiry);
    if (held) {
      const delay = Math.min(held.until - now.getTime(), MAX_TIMER_MS);
      this.#expiry = setTimeout(() => this.#choose(), delay).unref();
      warnOnce(expiryWarnings(held.status.policy.policy, this.server, held.verdict.approved, now));
    }
    this.onChange();
    return held;
  }
}

/** When the guard cannot decide, for whatever cause, it has no fresh status. */
export function asRefusal(error: unknown): Refusal {
  return error instanceof Refusal ? error : new Refusal('stale', messageOf(error), { cause: error });
}

function warnOnce(warnings: string[]): void {
  for (const warning of warnings) {
    if (!warned.has(warning))
      process.emitWarning(warning, { type: 'ToolvouchWarning', code: 'TOOLVOUCH_EXPIRY' });
    warned.add(warning);
  }
}
