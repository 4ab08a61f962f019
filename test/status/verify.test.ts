import { rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { mock } from 'node:test';
import t from 'tap';
import { refusal } from '../../src/client/guard/errors.js';
import { openStanding } from '../../src/client/status/source.js';
import { verify } from '../../src/client/status/verify.js';
import { guard } from '../../src/client/transport.js';
import { scratch, toolvouch, until } from '../support/cli.js';
import { DAY, HOUR, newKey } from '../support/ledger.js';
import { lyingRegistry } from '../support/lying-registry.js';

t.test('verify() gives the approval, or a typed refusal', async (t) => {
  const { ledger, home } = await lyingRegistry(t, { edit: (policy) => (policy.rules[0].quorum = 2) });
  const digest = ledger.snapshot('Searches.');
  const check = (change = {}) => verify({ server: 'github', digest, home, ...change });
  ledger.approve('github', digest);
  await t.rejects(check(), { name: 'Refusal', code: 'unapproved', message: /1 of the 2/ });
  ledger.approve('github', digest, { by: 'third-approver' });
  const approval = await check();
  t.match(approval, {
    server: 'github',
    digest,
    approvers: ['first-approver', 'third-approver'],
    expiresAt: Date,
  });
  approval.terms.allow.push('sampling');
  t.same((await check()).terms.allow, []);
  await t.rejects(check({ server: 'other' }), { code: 'unapproved' });
  await t.rejects(check({ digest: 'latest' }), { code: 'invalid' });
  await t.rejects(check({ server: '../x' }), { name: 'UsageError' });
  await t.rejects(check({ home: scratch(t) }), { code: 'stale', message: /toolvouch (init|join)/ });
});

t.test('an empty home means TOOLVOUCH_HOME, to verify() as to guard()', async (t) => {
  const { ledger, home } = await lyingRegistry(t);
  const digest = ledger.snapshot('Searches.');
  ledger.approve('github', digest);
  t.teardown(() => delete process.env.TOOLVOUCH_HOME);
  const check = () => verify({ server: 'github', digest, home: '' });
  const wrap = () => guard({ close: async () => {} }, { server: 'github', home: '' }).close();
  process.env.TOOLVOUCH_HOME = home;
  await t.resolveMatch(check(), { digest });
  await t.resolves(wrap());
  process.env.TOOLVOUCH_HOME = scratch(t);
  await t.rejects(check(), { message: process.env.TOOLVOUCH_HOME });
  t.throws(wrap, { message: process.env.TOOLVOUCH_HOME });
});

t.test('an expired approval is to be approved again, since renew skips it', async (t) => {
  const { ledger, home } = await lyingRegistry(t);
  const digest = ledger.snapshot('Searches.');
  ledger.approve('github', digest, { lasts: HOUR });
  mock.timers.enable({ apis: ['Date'], now: Date.now() + 2 * HOUR });
  t.teardown(() => mock.timers.reset());
  const step = 'Ask an approver to sign it again with `toolvouch approve github';
  await t.rejects(verify({ server: 'github', digest, home }), {
    code: 'expired',
    message: new RegExp(`${step} ${digest}`),
  });
  t.match(refusal('github', 'expired').message, step);
});

for (const network of ['up', 'no-streams']) {
  t.test(`a revocation ends a loop that does nothing but verify, with the network ${network}`, async (t) => {
    const { registry, ledger, home } = await lyingRegistry(t);
    const options = { server: 'github', digest: ledger.snapshot('Searches.'), home };
    registry.setNetwork(network);
    ledger.approve('github', options.digest);
    await verify(options);
    if (network === 'up') {
      await until(() => registry.streams.size === 1);
      await verify(options);
      const { length } = registry.requests;
      for (let count = 0; count < 1000; count++) await verify(options);
      t.ok(registry.requests.length <= length + 1, 'warm calls ask nothing');
    }
    ledger.revoke('github');
    registry.push();
    const loop = async () => {
      for (const deadline = Date.now() + 60_000; Date.now() < deadline;) await verify(options);
    };
    await t.rejects(loop(), { code: 'revoked' });
  });
}

t.test('a host with no network runs from exported statuses, for as long as the policy allows', async (t) => {
  const { registry, ledger, home } = await lyingRegistry(t);
  const digest = ledger.snapshot('Searches.');
  for (let turn = 0; turn < 2; turn++) ledger.amend(undefined, { rootKeys: [newKey()] });
  ledger.approve('github', digest);
  ledger.revoke('other', null, { reason: 'Gone\u001b[2J' });
  const [file, otherFile] = [join(home, 'github.json'), join(home, 'other.json')];
  const env = { TOOLVOUCH_HOME: home };
  const saved = await toolvouch(['status', 'github', '--out', file, '--json'], { env });
  t.match(JSON.parse(saved.stdout), { server: 'github', policyVersion: 3, approved: [{ digest }] });
  t.match(await toolvouch(['status', 'other', '--out', otherFile], { env }), {
    code: 0,
    stdout: /Revoked the whole server .*Gone<U\+001B>/,
  });

  const host = registry.home(t);
  rmSync(join(host, 'token'));
  writeFileSync(join(host, 'cache'), '');
  const load = () => {
    const source = openStanding({ server: 'github', home: host });
    return source.load().finally(() => source.close());
  };
  t.teardown(() => (mock.timers.reset(), delete process.env.TOOLVOUCH_STATUS));
  process.env.TOOLVOUCH_STATUS = otherFile;
  await t.rejects(load(), { code: 'stale' });
  process.env.TOOLVOUCH_STATUS = join(host, 'trust.json');
  await t.rejects(load(), /is not an exported status/);
  process.env.TOOLVOUCH_STATUS = [otherFile, file].join(delimiter);
  mock.timers.enable({ apis: ['Date'], now: Date.now() + 6 * DAY });
  t.match(await load(), { approved: [{ digest, snapshot: { items: [{ name: 'search' }] } }] });
  mock.timers.setTime(Date.now() + DAY);
  await t.rejects(load(), { code: 'stale', message: /Export a new one/ });
  mock.timers.reset();

  const running = openStanding({ server: 'github', home: host });
  t.teardown(() => running.close());
  await running.load();
  ledger.revoke('github');
  await toolvouch(['status', 'github', '--out', file], { env });
  t.ok(await until(() => running.current()?.revoked), 'a replaced file needs no restart');
});
