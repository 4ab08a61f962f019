// What this home remembers of one server.
import { join } from 'node:path';
import type { Envelope } from '../../trust/envelope.js';
import { CLOCK_SKEW_MS } from '../../trust/limits.js';
import { comparePositions, type Position, type Seen, type SeenRevocation } from '../../trust/memory.js';
import type { RevocationRef } from '../../trust/revocation.js';
import { fileNameFor, listFolder } from './cache-files.js';
import type { OrganisationMemory } from './organisation-memory.js';
import { bestOf, Shelf } from './shelf.js';

export interface StoredStatus extends Position {
  envelope: Envelope;
}

export class ServerMemory {
  readonly snapshotFolder: string;
  readonly #statuses: Shelf<StoredStatus>;
  readonly #revocations: Shelf<SeenRevocation[]>;

  constructor(
    readonly organisation: OrganisationMemory,
    readonly server: string,
  ) {
    const name = fileNameFor(server);
    this.snapshotFolder = join(organisation.folder, 'snapshots', name);
    this.#statuses = new Shelf(join(organisation.pinnedFolder, 'statuses', name));
    this.#revocations = new Shelf(join(organisation.folder, 'revocations', name));
  }

  get statuses(): StoredStatus[] {
    return this.#statuses.records;
  }

  get revocations(): SeenRevocation[] {
    return distinct(this.#revocations.records.flat());
  }

  /** Takes in what other processes have learnt, and returns all that is known now. */
  read(): Seen {
    // The reverse of the order of writing, so that no status is read without its policy and revocations.
    this.#statuses.read();
    this.#revocations.read();
    this.organisation.read();
    return {
      positions: this.statuses,
      checkpoints: this.organisation.checkpoints,
      revocations: this.revocations,
    };
  }

  async learnRevocations(listed: readonly RevocationRef[], origin: string): Promise<void> {
    const all = distinct([
      ...this.revocations,
      ...listed.map(({ id, digest }) => ({ id, server: this.server, digest, origin })),
    ]);
    if (all.length > 0) await this.#revocations.put(all, () => true);
  }

  /** `status` itself is kept, and not a copy, unless a newer one is known. */
  learnStatus(status: StoredStatus): Promise<void> {
    // One from before the clock was set back would otherwise outrank every renewal.
    const horizon = Date.now() + CLOCK_SKEW_MS;
    const rivals = this.statuses.filter(
      (other) => other.issuedAt <= horizon || comparePositions({ ...other, issuedAt: 0 }, status) > 0,
    );
    return this.#statuses.put(bestOf([status, ...rivals], comparePositions), () => true);
  }
}

/** Of every server. */
export function allRevocations(organisation: OrganisationMemory): SeenRevocation[] {
  const folder = join(organisation.folder, 'revocations');
  return distinct(
    listFolder(folder).flatMap((name) => {
      const shelf = new Shelf<SeenRevocation[]>(join(folder, name));
      shelf.read();
      return shelf.records.flat();
    }),
  );
}

/** In one order, so that processes that know the same revocations write the same file. */
function distinct(revocations: SeenRevocation[]): SeenRevocation[] {
  const byKey = new Map(
    revocations.map((revocation) => [`${revocation.id} ${revocation.origin}`, revocation]),
  );
  return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, revocation]) => revocation);
}
