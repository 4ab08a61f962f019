// The same calls on a small registry and on one a hundred times its size. Seeding takes minutes.
import { Statuses } from '../../../src/registry/statuses/statuses.js';
import { DAY } from '../../../test/support/registry.js';
import { lifetime, printTable, sideBySide } from '../measure.js';
import { seededRegistry } from '../seeded-registry.js';

const SMALL = { entries: 1000, servers: 100 };
const LARGE = { entries: 100_000, servers: 10_000 };
const limit = 50;

export default async function registryScale() {
  const life = lifetime();
  const [small, large] = [await seededRegistry(life, SMALL), await seededRegistry(life, LARGE)];
  const expiresBefore = new Date(Date.now() + 91 * DAY).toISOString();
  let turn = LARGE.entries;
  const calls = {
    'Status read': ({ api }) => api.status('server-50'),
    'Signing a status': async ({ registry }) =>
      new Statuses(registry.store.db, registry.heads).current('server-50', await registry.watcher.read()),
    'Page of requests': ({ api }) => api.requests({ limit }),
    'Page of approvals': ({ api }) => api.approvals({ limit }),
    'Page of expiries': ({ api }) => api.approvals({ limit, expiresBefore }),
    'Page of servers': ({ api }) => api.servers({ limit }),
    'Page of the log': ({ api }) => api.history({ limit }),
    "A server's history": ({ api }) => api.history({ limit, server: 'server-50' }),
    Append: async ({ api, approval }) => api.submit(await approval(turn++)),
  };
  const rows = [];
  for (const [name, call] of Object.entries(calls)) {
    const times = await sideBySide(
      { small: () => call(small), large: () => call(large) },
      { warmUp: 5, rounds: 5, perRound: 5 },
    );
    rows.push([name, times.small, times.large, times.large / times.small]);
  }
  printTable(
    ['', `${SMALL.entries} entries, ms`, `${LARGE.entries} entries, ms`, 'Ratio (target 1.5)'],
    rows,
  );
  await life.end();
}
