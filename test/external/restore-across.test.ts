import { join } from 'node:path';
import t from 'tap';
import { backUp } from '../../src/registry/recovery/backup.js';
import { restore } from '../../src/registry/recovery/restore.js';
import { saveEvidence } from '../support/operations.js';
import { startPostgres } from '../support/postgres.js';
import { startRegistry } from '../support/registry.js';

const passphrase = 'a passphrase for backups';
const [onSqlite, onPostgres] = [await startRegistry(t), await startRegistry(t, await startPostgres(t))];

for (const [name, from, to] of [
  ['SQLite to PostgreSQL', onSqlite, onPostgres],
  ['PostgreSQL to SQLite', onPostgres, onSqlite],
] as const) {
  await t.test(`a backup restores from ${name}`, async (t) => {
    const digest = await from.file('a', 'één');
    await from.approve('a', digest);
    const backup = { path: join(from.folder, 'backup'), passphrase };
    await backUp(from.location, backup.path, passphrase);
    const copy = { path: await saveEvidence(from, join(from.folder, 'copy.zip')), complete: true };
    const at = await to.emptyLocation();
    await restore(at, { backup, copy });
    const { api, app } = await from.replica({ at });
    t.match((await from.status('a', api)).approved, [{ digest }]);
    await t.resolves(api.snapshot(digest));
    await app.close();
  });
}
