import { parseCheckpoint } from '../../src/log/checkpoint.js';
import { startRegistry, snapshotOf } from '../../test/support/registry.js';

const BATCH = 1000;

/** A registry of about this many entries: each server has one waiting request, and one digest approved again and again. */
export async function seededRegistry(life, { entries, servers }: { entries: number; servers: number }) {
  const started = await startRegistry(life);
  const { registry, api } = started;
  const { head } = await registry.view();
  const checkpoint = parseCheckpoint(await api.checkpoint());
  const inBatches = async (count, step) => {
    for (let start = 0; start < count; start += BATCH) {
      await Promise.all(Array.from({ length: Math.min(BATCH, count - start) }, (_, n) => step(start + n)));
    }
  };
  const digests = [];
  await inBatches(servers, async (n) => {
    const filing = {
      server: `server-${n}`,
      source: 'capture',
      token: { id: `seed-${n}`, name: 'seed', role: 'approver' },
    } as const;
    digests[n] = (
      await registry.requests.file({ ...filing, bytes: snapshotOf(`Release 1 of ${n}.`) })
    ).digest;
    await registry.requests.file({ ...filing, bytes: snapshotOf(`Release 2 of ${n}.`) });
  });
  const approval = (n) =>
    started.sign('approval', `server-${n % servers}`, digests[n % servers], {
      checkpoint,
      revocations: [],
      reason: `Review ${n}.`,
    });
  await inBatches(entries, async (n) => registry.decisions.submit(await approval(n), head));
  return { ...started, digests, approval };
}
