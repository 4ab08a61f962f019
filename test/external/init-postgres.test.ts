import { statSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Home } from '../../src/client/home.js';
import { scratch, toolvouch } from '../support/cli.js';
import { PASSPHRASE } from '../support/organisation.js';
import { startPostgres } from '../support/postgres.js';
import { expectRun } from '../support/transcript.js';

t.test('init creates a registry in PostgreSQL once, and remembers where', async (t) => {
  const { database } = await (await startPostgres(t)).newLocation();
  const folder = scratch(t);
  const envOf = (name) => ({ TOOLVOUCH_HOME: join(folder, name), TOOLVOUCH_PASSPHRASE: PASSPHRASE });
  const init = (name) => toolvouch(['init', '--database', database], { env: envOf(name) });
  t.notMatch(expectRun(t, await init('first'), 0, /Created/).stdout, database);
  const home = new Home(envOf('first'));
  t.same(home.findRegistryLocation(), { database });
  t.equal(statSync(home.registryFile).mode & 0o777, 0o600);
  expectRun(t, await init('second'), 2, /already holds a registry/);
});
