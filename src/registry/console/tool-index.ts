// Other servers' tool names, for two labels. It follows the log at leisure, so that no approval waits for it.
import { setImmediate } from 'node:timers/promises';
import type { RelatedTool } from '../../client/api/related-tools.js';
import { namesToLookUp } from '../../snapshot/diff/directory.js';
import { skeletonOf } from '../../snapshot/diff/labels/skeleton.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import type { Store } from '../store/store.js';
import {
  APPROVALS_PER_INDEX_STEP,
  BYTES_PER_INDEX_STEP,
  MAX_NAMES_LOOKED_UP,
  ROWS_PER_STATEMENT,
} from './limits.js';
import { storedSnapshot } from './stored-snapshot.js';
import type { ConsoleTables } from './tables.js';

/** What MCP allows in a tool's name. */
const TOOL_NAME = /^[\w.-]{1,128}$/;

export class ToolIndex {
  #step: Promise<boolean> | undefined;

  constructor(private readonly store: Store) {}

  async related(server: string, snapshot: Snapshot): Promise<RelatedTool[]> {
    // A full disk must not keep a reviewer from reading. The timer reports what goes wrong.
    await this.#advance().catch(() => false);
    const skeletons = namesToLookUp(snapshot, MAX_NAMES_LOOKED_UP)
      .map(skeletonOf)
      .filter((one) => TOOL_NAME.test(one));
    const found: RelatedTool[][] = [];
    for (const some of chunksOf(skeletons)) {
      found.push(
        await this.store.db
          .selectFrom('tool_names')
          .select(({ fn }) => ['name', fn.min('server').as('server')])
          .where('skeleton', 'in', some)
          .where('server', '!=', server)
          .groupBy(['skeleton', 'name'])
          .execute(),
      );
    }
    return found.flat();
  }

  async catchUp(stop?: AbortSignal): Promise<void> {
    while (!stop?.aborted && (await this.#advance())) await setImmediate();
  }

  /** Whether it found anything to take in. */
  #advance(): Promise<boolean> {
    return (this.#step ??= this.#takeIn().finally(() => (this.#step = undefined)));
  }

  async #takeIn(): Promise<boolean> {
    const { db } = this.store;
    let position =
      (await db.selectFrom('tool_names_read').select('position').executeTakeFirst())?.position ?? -1;
    const approvals = await db
      .selectFrom('entries')
      .innerJoin('snapshots', 'snapshots.digest', 'entries.digest')
      .select(['position', 'server', 'snapshots.digest'])
      .where('kind', '=', 'approval')
      .where('position', '>', position)
      .orderBy('position')
      .limit(APPROVALS_PER_INDEX_STEP)
      .$narrowType<{ server: string }>()
      .execute();
    if (approvals.length === 0) return false;
    const rows: ConsoleTables['tool_names'][] = [];
    let bytesRead = 0;
    for (const { server, digest, position: next } of approvals) {
      if (bytesRead > BYTES_PER_INDEX_STEP) break;
      const { bytes, snapshot } = await storedSnapshot(db, digest);
      for (const { kind, name } of snapshot?.items ?? []) {
        if (kind === 'tool' && TOOL_NAME.test(name)) rows.push({ skeleton: skeletonOf(name), name, server });
      }
      bytesRead += bytes.length;
      position = next;
    }
    // Replicas may take in the same entries at once, which changes nothing.
    await this.store.write(async (write) => {
      for (const some of chunksOf(rows)) {
        await write
          .insertInto('tool_names')
          .values(some)
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      }
      await write.deleteFrom('tool_names_read').execute();
      await write.insertInto('tool_names_read').values({ position }).execute();
    });
    return true;
  }
}

function* chunksOf<Value>(values: Value[]): Generator<Value[]> {
  for (let start = 0; start < values.length; start += ROWS_PER_STATEMENT)
    yield values.slice(start, start + ROWS_PER_STATEMENT);
}
