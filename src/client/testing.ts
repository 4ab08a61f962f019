// Approvals for an application's own tests, with no registry and no keys.
import { digestOf, encodeSnapshot, type Digest, type Snapshot } from '../snapshot/snapshot.js';
import { DEFAULT_TERMS, type Terms } from '../snapshot/terms.js';
import type { Standing, StandingSource } from './standing.js';

/** Pass it to `guard` as `approvals`. One instance serves any number of guards of one server. */
export class MemoryApprovals implements StandingSource {
  private standing: Standing = { approved: [], ended: [], revoked: false, observing: false };
  private readonly listeners: (() => void)[] = [];

  /** `snapshot` comes from `capture`. */
  approve({ snapshot }: { snapshot: Snapshot }, terms: Partial<Terms> = {}): this {
    const digest = digestOf(encodeSnapshot(snapshot));
    const approval = {
      digest,
      snapshot,
      terms: { ...DEFAULT_TERMS, ...terms },
      approvers: ['test'],
      signedAt: new Date(),
      expiresAt: new Date(Date.now() + 86_400_000),
    };
    const { approved, ended } = this.standing;
    return this.set({
      approved: [approval, ...approved],
      ended: ended.filter((old) => old.digest !== digest),
      revoked: false,
    });
  }

  /** One digest, or with none the whole server. */
  revoke(digest?: Digest): this {
    return this.end('revoked', digest).set({ revoked: this.standing.revoked || digest === undefined });
  }

  expire(digest?: Digest): this {
    return this.end('expired', digest);
  }

  /** As when the policy switches observe mode on or off. */
  observe(observing = true): this {
    return this.set({ observing });
  }

  current(): Standing {
    return this.standing;
  }

  load(): Promise<Standing> {
    return Promise.resolve(this.standing);
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  close(): void {
    // It holds nothing open, and other guards may still use it.
  }

  private end(code: 'revoked' | 'expired', only: Digest | undefined): this {
    const { approved, ended } = this.standing;
    const ending = approved.filter(({ digest }) => only === undefined || digest === only);
    return this.set({
      approved: approved.filter((approval) => !ending.includes(approval)),
      ended: [
        ...ending.map(({ digest, snapshot, terms }) => ({ digest, snapshot, code, exclude: terms.exclude })),
        ...ended,
      ],
    });
  }

  private set(change: Partial<Standing>): this {
    this.standing = { ...this.standing, ...change };
    for (const listener of this.listeners) listener();
    return this;
  }
}
