import { execFileSync, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import t from 'tap';
import { Home } from '../../src/client/home.js';
import { checkForkFile } from '../../src/client/status/fork-file.js';
import { FORK_FORMAT } from '../../src/log/fork.js';
import { publicPem } from '../../src/trust/keys.js';
import { vouchedPolicies } from '../../src/trust/policy-chain.js';
import { trustFor } from '../../src/trust/trust-file.js';
import { Ledger, newKey, signPolicy } from '../support/ledger.js';
import { lyingRegistry } from '../support/lying-registry.js';

t.test("fork evidence counts only under log keys that the organisation's root keys named", async (t) => {
  const { registry, ledger, home } = await lyingRegistry(t);
  const path = join(home, 'fork.json');
  const check = (content, trust = registry.trust) => {
    writeFileSync(path, JSON.stringify({ format: FORK_FORMAT, ...content }));
    return checkForkFile(path, trust, new Home({ TOOLVOUCH_HOME: home }));
  };
  const [earlier, later] = ['one', 'two'].map(
    (server) => (ledger.rewind(1), ledger.revoke(server), ledger.note),
  );
  const [policy] = ledger.policies;
  t.ok(await check({ earlier, later, policy }));
  t.same(registry.requests, [], 'it stands alone');
  await t.rejects(check({ earlier, later: earlier, policy }), /proves no fork/);
  await t.rejects(check({ earlier }), /malformed/);
  await t.rejects(
    check({ earlier, later, policy }, trustFor(registry.url, new Ledger().policy)),
    /proves no fork/,
  );

  ledger.rewind(1);
  ledger.amend(undefined, { rootKeys: [newKey()], logKey: newKey() });
  const acrossKeys = { earlier, later: ledger.note };
  t.ok(await check(acrossKeys), 'the registry supplies the policies that the file lacks');
  registry.requests.length = 0;
  await t.rejects(check(acrossKeys, { ...registry.trust, registry: `${registry.url}/` }), /proves no fork/);
  t.same(registry.requests, [], 'the token goes to no other address');

  t.equal(await check({ format: 'other' }), undefined);
  t.equal(await checkForkFile(home, registry.trust), undefined);
});

t.test('neither a removed root key nor another organisation vouches for a policy', async (t) => {
  const ledger = new Ledger();
  const [[removed], kept, next] = [ledger.rootKeys, newKey(), newKey()];
  ledger.amend(undefined, { rootKeys: [removed, kept] });
  ledger.amend(undefined, { rootKeys: [kept] });
  const trust = trustFor('https://registry.example.com', ledger.policy);
  const roots = { threshold: 1, keys: [publicPem(removed)] };
  const usurper = signPolicy({ ...ledger.policy, version: 9, roots }, [removed]);
  const foreign = signPolicy({ ...ledger.policy, version: 8, organisation: 'other' }, [kept]);
  ledger.amend(undefined, { rootKeys: [next] });
  ledger.amend();
  const offered = ledger.policies.toSpliced(2, 0, usurper, foreign);
  t.same(
    vouchedPolicies(trust, offered).map(({ version }) => version),
    [2, 3, 4, 5],
  );
});

t.test('the policy of the pinned version may hand over to other root keys', async (t) => {
  const ledger = new Ledger();
  const trust = { ...trustFor('https://registry.example.com', ledger.policy), minPolicyVersion: 2 };
  ledger.amend(undefined, { rootKeys: [newKey()] });
  ledger.amend();
  t.same(
    vouchedPolicies(trust, ledger.policies).map(({ version }) => version),
    [1, 2, 3],
  );
});

if (process.platform !== 'win32') {
  t.test('a pipe is left unread, for the check of an export', async (t) => {
    const { registry, home } = await lyingRegistry(t);
    const [pipe, text] = [join(home, 'pipe'), JSON.stringify({ format: FORK_FORMAT })];
    execFileSync('mkfifo', [pipe]);
    const writer = spawn('sh', ['-c', 'printf %s "$1" > "$2"', 'sh', text, pipe]);
    t.teardown(() => writer.kill());
    t.equal(await checkForkFile(pipe, registry.trust), undefined);
    t.equal(await readFile(pipe, 'utf8'), text);
  });
}
