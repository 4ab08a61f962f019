import type { Snapshot } from '../snapshot.js';
import { COMPOUND_NAME, matchesOf, toolNameIn, visible } from './labels/phrases.js';
import { textOf } from './labels/schema.js';
import { skeletonOf } from './labels/skeleton.js';

/** Which servers have which tools, indexed so that a diff's work does not grow with the organisation. */
export class ToolDirectory {
  /** Two servers are enough to name one that is not the server under review. */
  readonly #servers = new Map<string, string[]>();
  readonly #namesBySkeleton = new Map<string, Set<string>>();

  add(server: string, toolNames: Iterable<string>): void {
    for (const name of toolNames) {
      const servers = this.#servers.get(name) ?? [];
      if (servers.length === 2 || servers.includes(server)) continue;
      this.#servers.set(name, [...servers, server]);
      const skeleton = skeletonOf(name);
      this.#namesBySkeleton.set(
        skeleton,
        (this.#namesBySkeleton.get(skeleton) ?? new Set<string>()).add(name),
      );
    }
  }

  /** A server other than `except` that has this tool. */
  ownerOf(name: string, except: string): string | undefined {
    return this.#servers.get(name)?.find((server) => server !== except);
  }

  /** A tool whose name differs from this one and looks the same. */
  lookAlikeOf(name: string): string | undefined {
    for (const other of this.#namesBySkeleton.get(skeletonOf(name)) ?? []) if (other !== name) return other;
    return undefined;
  }
}

/** A directory that holds only the tools with these names, and their look-alikes, gives the same labels. */
export function namesToLookUp({ items }: Snapshot, limit: number): string[] {
  const names = new Set(items.slice(0, limit).map(({ name }) => name));
  for (const { value, content } of items) {
    for (const word of matchesOf(COMPOUND_NAME, visible(textOf([], [value, content?.templates ?? []])))) {
      if (names.size === limit) return [...names];
      names.add(toolNameIn(word));
    }
  }
  return [...names];
}
