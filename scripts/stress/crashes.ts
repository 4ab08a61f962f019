// node --import tsx scripts/stress/crashes.ts [KILLS]
import { crashAndAudit } from '../../test/support/crashes.js';
import { startPostgres } from '../../test/support/postgres.js';
import { lifetime } from '../bench/measure.js';

const kills = Number(process.argv[2] ?? 200);
const life = lifetime();
try {
  console.log('SQLite', await crashAndAudit(life, { kills, replicas: 1 }));
  console.log(
    'PostgreSQL',
    await crashAndAudit(life, { kills, replicas: 2, database: await startPostgres(life) }),
  );
  console.log('No acknowledged entry was lost, and no checkpoint forked.');
} finally {
  await life.end();
}
