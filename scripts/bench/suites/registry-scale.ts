// The same calls on a small registry and on one a hundred times its size. Seeding takes minutes.
import { openStanding } from '../../../src/client/status/source.js';
import { ToolIndex } from '../../../src/registry/console/tool-index.js';
import { Statuses } from '../../../src/registry/statuses/statuses.js';
import { signIn } from '../../../test/support/console.js';
import { DAY } from '../../../test/support/registry.js';
import { lifetime, printTable, sideBySide } from '../measure.js';
import { seededRegistry } from '../seeded-registry.js';

const SMALL = { entries: 1000, servers: 100 };
const LARGE = { entries: 100_000, servers: 10_000 };
const limit = 50;

async function prepared(life, size) {
  const seeded = await seededRegistry(life, size);
  await new ToolIndex(seeded.registry.store).catchUp();
  const [waiting] = (await seeded.api.requests({ server: 'server-50' })).items;
  return { ...seeded, waiting: waiting.digest, visitor: await signIn(seeded) };
}

/** From an empty cache to a verified standing, with its snapshot. */
async function coldStart({ home }) {
  const source = openStanding({ server: 'server-50', home: home() });
  if ((await source.load()).approved.length !== 1) throw new Error('The guard found no approval.');
  source.close();
}

const consolePage = (pathOf) => async (registry) => {
  const { status, url } = await registry.visitor.get(typeof pathOf === 'string' ? pathOf : pathOf(registry));
  if (status !== 200) throw new Error(`${url} answered ${status}.`);
};

export default async function registryScale() {
  const life = lifetime();
  const [small, large] = [await prepared(life, SMALL), await prepared(life, LARGE)];
  const expiresBefore = new Date(Date.now() + 91 * DAY).toISOString();
  let turn = LARGE.entries;
  const calls = {
    "A guard's cold start": coldStart,
    'Status read': ({ api }) => api.status('server-50'),
    'Signing a status': async ({ registry }) =>
      new Statuses(registry.store.db, registry.heads).current('server-50', await registry.watcher.read()),
    'Page of requests': ({ api }) => api.requests({ limit }),
    'Page of approvals': ({ api }) => api.approvals({ limit }),
    'Page of expiries': ({ api }) => api.approvals({ limit, expiresBefore }),
    'Page of servers': ({ api }) => api.servers({ limit }),
    'Page of the log': ({ api }) => api.history({ limit }),
    "A server's history": ({ api }) => api.history({ limit, server: 'server-50' }),
    'Console: queue': consolePage('requests'),
    'Console: a review': consolePage(({ waiting }) => `requests/server-50/${waiting}`),
    'Console: approvals': consolePage('approvals'),
    'Console: partial approvals': consolePage('approvals?view=partial'),
    'Console: expiring approvals': consolePage('approvals?view=expiring'),
    'Console: servers': consolePage('servers'),
    'Console: one server': consolePage('servers/server-50'),
    'Console: log': consolePage('log'),
    'Console: log of revocations': consolePage('log?kind=revocation'),
    'Console: queue, searched in vain': consolePage('requests?search=nowhere'),
    'Console: log, searched in vain': consolePage('log?search=nowhere'),
    Append: async ({ api, approval }) => api.submit(await approval(turn++)),
  };
  const rows = [];
  for (const [name, call] of Object.entries(calls)) {
    const times = await sideBySide(
      { small: () => call(small), large: () => call(large) },
      { warmUp: 5, rounds: 15, perRound: 3 },
    );
    rows.push([name, times.small, times.large, times.large / times.small]);
  }
  printTable(
    ['', `${SMALL.entries} entries, ms`, `${LARGE.entries} entries, ms`, 'Ratio (target 1.5)'],
    rows,
  );
  await life.end();
}
