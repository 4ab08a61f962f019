import t from 'tap';
import { crashAndAudit } from '../support/crashes.js';
import { startPostgres } from '../support/postgres.js';

const KILLS = 6;

for (const [name, settingsOf] of Object.entries({
  SQLite: async () => ({ replicas: 1 }),
  PostgreSQL: async (t) => ({ replicas: 2, database: await startPostgres(t) }),
})) {
  await t.test(`kill -9 during writes loses nothing and forks nothing on ${name}`, async (t) => {
    const result = await crashAndAudit(t, { kills: KILLS, ...(await settingsOf(t)) });
    t.ok(result.acknowledged >= KILLS && result.checkpoints >= KILLS, JSON.stringify(result));
  });
}
