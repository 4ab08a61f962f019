// What a running guard makes of each thing that its stream can bring.
import t from 'tap';
import { recall } from '../../src/client/status/fresh.js';
import { openStanding } from '../../src/client/status/source.js';
import { signCheckpoint } from '../../src/log/checkpoint.js';
import { until } from '../support/cli.js';
import { newKey } from '../support/ledger.js';
import { lyingRegistry } from '../support/lying-registry.js';

async function running(t) {
  const { registry, ledger, home } = await lyingRegistry(t);
  const digest = ledger.snapshot('Searches.');
  ledger.approve('github', digest);
  const source = openStanding({ server: 'github', home });
  t.teardown(() => source.close());
  await source.load();
  await until(() => registry.streams.size === 1);
  const asked = (end) => registry.requests.filter((path) => path.endsWith(end)).length;
  const approved = () => source.current()?.approved.map((it) => it.digest);
  return { registry, ledger, home, digest, source, asked, approved };
}

t.test('an event that is no status, or is of another log, changes nothing', async (t) => {
  const { registry, ledger, home, digest, asked, approved } = await running(t);
  const checkpoint = signCheckpoint({ ...ledger.checkpoint, origin: 'example - 1' }, ledger.logKey);
  const revocations = [{ entry: ledger.sign('revocation', 'github', null) }];
  const events = [ledger.status('github', { checkpoint, revocations }), { payload: 'none' }];
  registry.status = (server) => events.shift() ?? ledger.status(server);
  registry.push();
  registry.push();
  await until(() => asked('/stream') > 1, 'a new stream');
  t.same([approved(), recall({ home }).revocations], [[digest], []]);
});

t.test('a revocation under a new log key takes effect', async (t) => {
  const { registry, ledger, source } = await running(t);
  ledger.amend(undefined, { logKey: newKey() });
  ledger.revoke('github');
  registry.push();
  t.ok(await until(() => source.current()?.revoked));
});

t.test(
  'a snapshot that could not be had is asked for again, and the rest stay approved meanwhile',
  async (t) => {
    const { registry, ledger, digest, source, asked, approved } = await running(t);
    const next = ledger.snapshot('Searches faster.');
    const route = `GET /v1/snapshots/${next}`;
    registry.routes[route] = registry.routes[route.replace('sha256:', 'sha256%3A')] = () => undefined;
    ledger.approve('github', next);
    registry.push();
    await until(() => asked(next.slice(-8)) > 0);
    t.same(approved(), [digest]);
    ledger.revoke('github', digest);
    registry.push();
    await until(() => !source.current(), 'no standing, rather than "unapproved"');
    registry.routes = {};
    t.same(await until(approved), [next]);
  },
);

t.test('listeners hear of changes only, and of none after the close', async (t) => {
  const { registry, ledger, source, asked } = await running(t);
  let heard = 0;
  source.onChange(() => heard++);
  const [fetches, proofs] = [asked('/status'), asked('/consistency')];
  await source.load();
  t.equal(asked('/status'), fetches, 'a standing at hand needs no fetch');
  ledger.revoke('other');
  registry.push();
  await until(() => asked('/consistency') > proofs);
  ledger.revoke('github');
  registry.push();
  await until(() => source.current().revoked);
  t.equal(heard, 1);
  source.close();
  t.equal(source.current(), undefined);
  await until(() => registry.streams.size === 0);
});
