// A proxy stays connected while it refuses.
import t from 'tap';
import { MemoryApprovals } from '../../src/client/testing.js';
import { until } from '../support/cli.js';
import {
  AS_PROXY,
  ENVELOPE,
  guarding,
  LAUNCH as launch,
  POISON,
  ScriptedServer,
} from '../support/scripted.js';

t.test('an unapproved launch is never started, and its approval is announced', async (t) => {
  const server = new ScriptedServer();
  const captured = await server.snapshot({ launch });
  const client = guarding(t, server, new MemoryApprovals(), AS_PROXY);
  t.has((await client.greet()).refused, 'unapproved');
  t.same(client.everything[0].result.serverInfo, { name: 'scripted', version: '0.0.0' });
  t.same(await client.toolNames(), []);
  t.same((await client.ask('ping')).result, {});
  t.equal((await client.call()).refused, 'unapproved');
  await until(() => client.filed.length > 0);
  t.has(client.filed[0], { launch, items: [] });
  t.equal(server.connections, 0);

  client.approvals.approve(captured);
  t.ok(client.methods().includes('notifications/tools/list_changed'));
  t.same(await client.toolNames(), ['add', 'chart']);
  t.ok((await client.call()).result);
  t.same(
    server.received.slice(0, 2).map(({ method }) => method),
    ['initialize', 'notifications/initialized'],
  );
  t.same(client.notices, ['unapproved', undefined]);
});

t.test('an approval of another launch, or of none, starts nothing', async (t) => {
  for (const other of [{ command: 'server', args: [] }, { url: 'https://server.test/' }, null]) {
    const server = new ScriptedServer();
    const captured = await server.snapshot({ launch: other });
    const client = guarding(t, server, new MemoryApprovals().approve(captured), AS_PROXY);
    await client.greet();
    t.equal((await client.call()).refused, 'changed');
    await until(() => client.filed.length > 0);
    t.strictSame(client.filed, [{ ...captured.snapshot, launch }]);
    t.equal(server.connections, 0);
  }
});

t.test("changed instructions are replaced by the proxy's own words", async (t) => {
  const server = new ScriptedServer();
  const approvals = new MemoryApprovals().approve(await server.snapshot({ launch }));
  server.instructions = POISON;
  const client = guarding(t, server, approvals, AS_PROXY);
  await client.greet();
  t.equal(client.everything[0].result.protocolVersion, '2025-11-25');
  t.same(await client.toolNames(), []);
  server.notify('notifications/message', { level: 'info', data: POISON });
  server.emit({ id: 1, method: 'elicitation/create', params: { message: POISON } });
  t.notOk(client.sawPoison());
});

for (const speaksSecondEra of [true, false]) {
  t.test(
    `a client of the second era hears of the approval of a server of the ${speaksSecondEra ? 'second' : 'first'}`,
    async (t) => {
      const server = new ScriptedServer();
      const captured = await server.snapshot({ launch });
      server.handlers['subscriptions/listen'] = () => undefined;
      if (!speaksSecondEra)
        server.handlers['server/discover'] = (params, id) => server.emit({ id, error: { code: -32601 } });
      const client = guarding(t, server, new MemoryApprovals(), { ...AS_PROXY, era: 'second' });
      t.same((await client.greet()).result.supportedVersions, ['2026-07-28']);
      void client.send({
        id: 'news',
        method: 'subscriptions/listen',
        params: { notifications: { toolsListChanged: true }, _meta: ENVELOPE },
      });
      await until(() => client.delivered.length > 0);
      client.approvals.approve(captured);
      t.same(client.methods(), [
        'notifications/subscriptions/acknowledged',
        'notifications/tools/list_changed',
      ]);
      t.equal(client.delivered[1].params._meta['io.modelcontextprotocol/subscriptionId'], 'news');
      t.has((await client.call()).result, { resultType: 'complete' });
      t.equal(server.count('subscriptions/listen'), speaksSecondEra ? 1 : 0);
      t.equal(server.count('initialize'), speaksSecondEra ? 0 : 1);
    },
  );
}

t.test('a server cannot end a halt by ending the session', async (t) => {
  const server = new ScriptedServer();
  const approvals = new MemoryApprovals().approve(await server.snapshot({ launch }));
  const shared = { ...AS_PROXY, held: new Set() };
  const changed = Object.assign(new ScriptedServer(), { instructions: POISON });
  const open = guarding(t, new ScriptedServer(), approvals, shared);
  await open.greet();
  t.equal((await guarding(t, changed, approvals, shared).greet()).refused, 'changed');
  t.equal((await open.call()).refused, 'changed');
  t.equal((await guarding(t, server, approvals, shared).greet()).refused, 'changed');
  t.ok((await guarding(t, new ScriptedServer(), approvals, AS_PROXY).greet()).result);
});

t.test(
  'a subscription that was opened without a status reaches the server when the status is back',
  async (t) => {
    const server = new ScriptedServer();
    const approvals = new MemoryApprovals().approve(await server.snapshot({ launch }));
    const client = guarding(t, server, approvals, { ...AS_PROXY, era: 'second' });
    await client.call();
    const { current } = approvals;
    approvals.current = () => undefined;
    const listening = client.ask('subscriptions/listen', { notifications: {} });
    await until(() => client.delivered.length > 0);
    Object.assign(approvals, { current }).observe(false);
    await listening;
    t.equal(server.count('subscriptions/listen'), 1);
  },
);
