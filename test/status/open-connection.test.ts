import t from 'tap';
import { until } from '../support/cli.js';
import { guardedClient, serverDescribed } from '../support/guarded-call.js';
import { startRegistry } from '../support/registry.js';

t.test("a real registry's decisions take effect on an open connection", async (t) => {
  const registry = await startRegistry(t);
  const { server, bytes } = await serverDescribed('Adds.');
  const digest = await registry.file('github', bytes);
  await registry.approve('github', digest);
  const { issued } = await registry.clientFor('agent');
  const { client, call } = await guardedClient(server, {
    server: 'github',
    home: registry.home(issued.token).folder,
  });
  t.teardown(() => client.close());
  // It waits by listing: a call that a revocation overtakes is dispatched, and only its result is withheld.
  const listing = () =>
    client.listTools().then(
      () => 'allowed',
      ({ code }) => code,
    );
  const becomes = async (outcome) => {
    await until(async () => (await listing()) === outcome, outcome);
    t.equal(await call(), outcome);
  };

  await becomes('allowed');
  await registry.revoke('github');
  await becomes('revoked');
  await registry.approve('github', digest);
  await becomes('allowed');
  await registry.publish((policy) => (policy.rules[0].quorum = 2));
  await becomes('revoked');
  await registry.approve('github', digest, { by: 'second-approver' });
  await becomes('allowed');
  await registry.publish((policy) => (policy.rules[0].maxApprovalSeconds = 1));
  await becomes('expired');
});
