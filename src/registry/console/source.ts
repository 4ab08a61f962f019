import { asOtherServers } from '../../client/api/related-tools.js';
import { PageError } from '../../console/respond.js';
import { Reviews } from '../../console/review/reviews.js';
import type { Source } from '../../console/source.js';
import { parseCheckpoint, type Checkpoint } from '../../log/checkpoint.js';
import { judge } from '../../trust/quorum.js';
import type { RevocationRef } from '../../trust/revocation.js';
import { listApprovals } from '../listings/approvals.js';
import { listHistory } from '../listings/history.js';
import { listRequests } from '../listings/requests.js';
import { listServers } from '../listings/servers.js';
import { checkpointOf } from '../log/reading.js';
import { recordOf } from '../log/records.js';
import { decisionOf } from '../log/rows.js';
import type { Registry, View } from '../registry.js';
import { readSnapshot } from '../requests/snapshots.js';
import { MAX_COMPARED_BYTES } from './limits.js';
import { storedSnapshot } from './stored-snapshot.js';
import type { ToolIndex } from './tool-index.js';

/** The pages, from the registry's own database. */
export function registrySource(registry: Registry, tools: ToolIndex): Source {
  const { db } = registry.store;
  const reviews = new Reviews({
    async snapshot(digest) {
      const { bytes, snapshot } = await storedSnapshot(db, digest);
      if (snapshot) return { bytes, snapshot };
      const limit = `${MAX_COMPARED_BYTES / 2 ** 20} MiB`;
      throw new PageError(
        413,
        `The registry compares snapshots of up to ${limit}. Read this one with "toolvouch review" or "toolvouch diff".`,
      );
    },
    otherServers: async ({ server }, snapshot) =>
      asOtherServers(server, await tools.related(server, snapshot)),
  });
  return {
    requests: async (query) => listRequests(await registry.view(), query),
    approvals: async (query) => listApprovals(await registry.view(), query),
    servers: async (query) => listServers(await registry.view(), query),
    history: async (query) => listHistory(await registry.view(), query),
    checkpoint: async () =>
      parseCheckpoint(await checkpointOf(db, (await registry.view()).head)) as Checkpoint,
    snapshot: (digest) => readSnapshot(db, digest),
    async review(query) {
      const { server, digest } = query;
      const view = await registry.view();
      const record = await recordOf(db, view.head, server, view.now);
      const [request] = (await listRequests(view, { server, digest, state: 'any' })).items;
      const revocations = await revocationsOf(view, server);
      return reviews.assemble(query, { ...record, verdict: judge(record), revocations, request });
    },
  };
}

/** With their statements, whose reasons a reviewer should read before approving again. */
async function revocationsOf({ db, head }: View, server: string): Promise<RevocationRef[]> {
  const rows = await db
    .selectFrom('entries')
    .select(['statement_id', 'decision'])
    .where('server', '=', server)
    .where('kind', '=', 'revocation')
    .where('position', '>=', head.log)
    .orderBy('position')
    .execute();
  return rows.flatMap((row) => {
    const statement = decisionOf(row);
    return statement?.kind === 'revocation'
      ? [{ id: row.statement_id, digest: statement.digest, statement }]
      : [];
  });
}
