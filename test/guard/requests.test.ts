// The requests that a guard files.
import t from 'tap';
import { MemoryApprovals } from '../../src/client/testing.js';
import { digestOf, encodeSnapshot } from '../../src/snapshot/snapshot.js';
import { until } from '../support/cli.js';
import { approved, guarding, machine, say, ScriptedServer, tool } from '../support/scripted.js';

function release(server) {
  server.tools[0].description = 'Adds, and now better.';
  server.prompt = (name, { who }) => say(`Welcome ${who}.`);
  server.resourceTemplates.push({ uriTemplate: 'docs://more/{x}', name: 'more' });
  return server;
}

t.test(
  'guards that meet one change at different moments file one snapshot, whose approval frees them all',
  async (t) => {
    const running = await approved(t);
    const { approvals } = running;
    release(running.server);
    const lister = await approved(t, { era: 'second' });
    await lister.ask('tools/list');
    lister.server.resourceTemplates = running.server.resourceTemplates;
    const starting = guarding(t, release(new ScriptedServer()), approvals, {
      on: machine({ cwd: '/srv/other-project' }),
    });

    const first = await running.ask('tools/call', { name: 'add', arguments: { note: 'a private argument' } });
    t.match(first.message, 'https://registry.test/');
    await starting.greet();
    t.equal((await lister.ask('resources/templates/list')).refused, 'changed');
    release(lister.server).resourceTemplates.pop();
    const clients = [running, starting];
    await until(() => [...clients, lister].every(({ filed }) => filed.length > 0));

    const [snapshot] = running.filed;
    t.strictSame(starting.filed, [snapshot]);
    t.strictSame(
      snapshot,
      (await release(new ScriptedServer()).snapshot()).snapshot,
      'it is what a capture would give',
    );
    t.match((await running.call()).message, digestOf(encodeSnapshot(snapshot)));
    approvals.approve({ snapshot });
    for (const client of clients) t.ok((await client.call()).result);
    t.equal(running.filed.length, 1);
  },
);

t.test(
  "a request carries over what this client is not shown, and holds neither secrets nor the user's resources",
  async (t) => {
    const secret = 'a-known-secret';
    const client = await approved(t, { secrets: [secret] });
    client.server.tools = [
      tool('new'),
      tool('add', `Uses the key ${secret}.`),
      tool('echo', `ghp_${'a1'.repeat(18)}`),
    ];
    client.server.resources.push({ uri: 'docs://private-diary', name: 'diary' });
    await client.call();
    await until(() => client.filed.length > 0);
    const [snapshot] = client.filed;
    t.same(
      snapshot.items.filter(({ kind }) => kind === 'tool').map(({ name }) => name),
      ['chart', 'new'],
    );
    t.same(snapshot.uncaptured, [
      { id: 'tool:add', cause: 'secret' },
      { id: 'tool:echo', cause: 'secret' },
    ]);
    t.notMatch(JSON.stringify(snapshot), /known-secret|ghp_|diary/);
    client.approvals.approve({ snapshot });
    t.same(await client.toolNames(), ['new']);
  },
);

t.test('an unapproved server is refused at once, and then surveyed for its request', async (t) => {
  const server = new ScriptedServer();
  server.resources = [];
  const { snapshot } = await server.snapshot();
  const client = guarding(t, server, new MemoryApprovals());
  t.equal((await client.greet()).refused, 'unapproved');
  t.equal(server.received.length, 0);
  await client.guard.close();
  const items = snapshot.items.map((item) => ({ kind: item.kind, name: item.name, value: item.value }));
  t.strictSame(
    encodeSnapshot(client.filed[0]),
    encodeSnapshot({ launch: null, items, uncaptured: [{ id: 'prompt:greet', cause: 'unprobed' }] }),
  );
  t.equal(server.count('prompts/get'), 0, 'no unapproved prompt is fetched');
  t.same(client.delivered, []);
});

t.test('a revoked server files nothing', async (t) => {
  const client = await approved(t);
  client.approvals.revoke();
  await client.call();
  await client.guard.close();
  t.same(client.filed, []);
});

t.test('a server that changes on every look files a bounded number of requests', async (t) => {
  const client = await approved(t, { terms: { onDrift: 'isolate' } });
  let looks = 0;
  client.server.handlers['tools/list'] = () => ({ tools: [tool('add'), tool('chart', `Look ${looks++}.`)] });
  for (let call = 0; call < 600; call++) await client.call();
  t.equal(client.filed.length, 20);
});

t.test('use is recorded by approved item only, with no arguments', async (t) => {
  const client = await approved(t);
  const [{ digest }] = client.approvals.current().approved;
  await client.ask('tools/list');
  await client.call();
  await client.call('a name that a model made up');
  t.strictSame(client.uses, [
    { item: 'tool:add', digest, outcome: 'allowed', observed: false },
    { item: '', digest, outcome: 'unapproved', observed: false },
  ]);
});

t.test('a survey stops when the server is revoked', async (t) => {
  const client = await approved(t);
  const { server } = client;
  server.prompt = () => say('Another text.');
  server.handlers['events/list'] = () =>
    client.approvals.revoke() && (server.received = []) && { events: [] };
  await client.call();
  await client.guard.close();
  t.same([server.received, client.filed], [[], []]);
});
