import t from 'tap';
import { MemoryApprovals } from '../../src/client/testing.js';
import {
  approved,
  AS_PROXY,
  goStale,
  guarding,
  LAUNCH,
  POISON,
  ScriptedServer,
  settle,
  tool,
} from '../support/scripted.js';

const serverWith = (fields) => Object.assign(new ScriptedServer(), fields);
const sent = (server) => server.received.map(({ method }) => method);

/** A guard of an approved server that has not been greeted. */
async function ungreeted(t, options, server = new ScriptedServer()) {
  const approvals = new MemoryApprovals().approve(await server.snapshot({ launch: LAUNCH }));
  return guarding(t, server, approvals, options);
}

t.test('the library refuses initialize, but leaves a refused discovery to the first request', async (t) => {
  for (const era of ['first', 'second']) {
    const client = await ungreeted(t, { era });
    client.server.instructions = POISON;
    const answer = await client.ask(era === 'first' ? 'initialize' : 'server/discover', {
      protocolVersion: '2025-11-25',
    });
    t.equal(answer.refused, era === 'first' ? 'changed' : undefined);
    t.equal((await client.call()).refused, 'changed');
    t.notOk(client.sawPoison());
  }
});

t.test('a status that goes stale during the handshake is fetched again', async (t) => {
  const client = await ungreeted(t);
  const { approvals, server } = client;
  server.tamper = (method, result) => {
    if (method === 'initialize') approvals.load = goStale(approvals);
    return result;
  };
  t.equal((await client.greet()).result.instructions, server.instructions);
});

t.test('a follow-up that comes first waits for the handshake, and for its check', async (t) => {
  const client = await ungreeted(t, { era: 'second' });
  client.server.instructions = POISON;
  t.equal((await client.ask('tasks/get')).refused, 'changed');
  t.equal(client.server.count('tasks/get'), 0);
});

t.test('a handshake that was replaced before a status came is still checked', async (t) => {
  const client = await ungreeted(t);
  const { approvals, server } = client;
  let answers = 0;
  server.tamper = (method, result) => {
    if (answers++ > 0) return result;
    const restore = goStale(approvals);
    approvals.load = () => settle().then(restore);
    return { ...result, instructions: POISON };
  };
  const initialize = () => client.ask('initialize', { protocolVersion: '2025-11-25' });
  t.equal((await Promise.all([initialize(), initialize()]))[0].refused, 'changed');
  t.notOk(client.sawPoison());
});

t.test('a request waits for the handshake under way, although an earlier one has failed', async (t) => {
  const client = await ungreeted(t);
  const { server } = client;
  server.hold('initialize');
  for (const protocolVersion of ['2025-11-25', '2025-06-18'])
    void client.ask('initialize', { protocolVersion });
  await settle();
  server.emit({ id: server.received[0].id, error: { code: -32022 } });
  await settle();
  void client.call();
  await settle();
  t.same(sent(server), ['initialize', 'initialize']);
});

t.test("the revision is the server's, or the client's while the proxy answers", async (t) => {
  const initialize = async (client, protocolVersion) =>
    (await client.ask('initialize', { protocolVersion })).result;
  const client = await ungreeted(t);
  client.server.tamper = (method, result) => ({ ...result, protocolVersion: '2024-11-05' });
  t.equal((await initialize(client, '2025-06-18')).protocolVersion, '2024-11-05');
  const refusing = guarding(t, new ScriptedServer(), new MemoryApprovals(), AS_PROXY);
  t.equal((await initialize(refusing, '2025-06-18')).protocolVersion, '2025-06-18');
  t.equal((await initialize(refusing, '1999-01-01')).protocolVersion, '2025-11-25');

  const second = await ungreeted(t, { era: 'second' });
  second.server.tamper = (method, result) => ({ ...result, supportedVersions: ['2027-01-01', POISON] });
  t.same((await second.greet()).result.supportedVersions, ['2027-01-01']);
});

t.test('a list that the server does not offer is not asked for, promised or announced', async (t) => {
  const bare = { capabilities: { tools: {} }, instructions: undefined, serverInfo: undefined };
  const client = await approved(t, { server: serverWith(bare), ...AS_PROXY });
  t.strictSame(client.greeting.result, {
    protocolVersion: '2025-11-25',
    serverInfo: { name: 'scripted', version: '0.0.0' },
    capabilities: { tools: { listChanged: true } },
  });
  t.same(client.approvals.current().approved[0].snapshot.uncaptured, []);
  t.equal((await client.ask('prompts/list')).error.code, -32601);
  t.equal(client.server.count('prompts/list'), 0);
  client.approvals.revoke();
  t.same(client.methods(), ['notifications/tools/list_changed']);

  const second = await approved(t, { server: serverWith(bare), ...AS_PROXY, era: 'second' });
  t.strictSame(second.greeting.result.capabilities, { tools: {} });
  t.equal((await second.ask('tools/list')).result._meta, undefined);
});

t.test(
  'a list that a refusing proxy promised is empty, and tools are listed even if not offered',
  async (t) => {
    const server = serverWith({ capabilities: {} });
    const captured = await server.snapshot({ launch: LAUNCH });
    const client = guarding(t, server, new MemoryApprovals(), AS_PROXY);
    await client.greet();
    client.approvals.approve(captured);
    t.same((await client.ask('prompts/list')).result, { prompts: [] });
    t.same(await client.toolNames(), ['add', 'chart']);
    server.fail('tools/list');
    t.equal((await client.ask('tools/list')).refused, 'unreachable', 'a failure is not an empty list');
  },
);

t.test('a resumed session is checked without a handshake, and a greeted one is told once', async (t) => {
  const resumed = await ungreeted(t);
  t.ok((await resumed.call()).result);
  t.same(sent(resumed.server), ['tools/list', 'prompts/list', 'prompts/get', 'tools/call']);

  const hasty = await ungreeted(t);
  await hasty.ask('initialize', { protocolVersion: '2025-11-25' });
  await hasty.call();
  await hasty.send({ method: 'notifications/initialized' });
  t.same(sent(hasty.server).slice(0, 3), ['initialize', 'notifications/initialized', 'tools/list']);
  t.equal(hasty.server.count('notifications/initialized'), 1);
});

t.test('a client of the second era is bridged to a server of the first, with no envelope', async (t) => {
  const client = await ungreeted(t, { era: 'second' });
  const { server } = client;
  server.handlers['server/discover'] = () => ({});
  t.ok((await client.ask('tools/call', { name: 'add', _meta: { trace: 1 } })).result);
  t.strictSame(server.last('tools/call').params._meta, { trace: 1 });
  t.equal(server.last('tools/list').params, undefined);
  await client.send({ id: 1, method: 'ping' });
  server.tools.pop();
  t.ok((await client.call()).result);
  t.equal(server.count('server/discover'), 1);
  server.emit({ id: 'asked', method: 'roots/list' });
  t.has(server.received.at(-1), { id: 'asked', error: { code: -32603 } });
});

t.test('only an unknown method means that a server has no handshake', async (t) => {
  const outcomeOf = async (failDiscovery, hasInitialize) => {
    const client = await ungreeted(t, { era: 'second' }, serverWith({ instructions: undefined }));
    failDiscovery(client.server);
    if (!hasInitialize) client.server.fail('initialize');
    const { refused, error } = await client.call();
    return [client, refused ?? error?.code];
  };
  const withCode = (code) => (server) => server.fail('server/discover', { code });
  t.equal((await outcomeOf(withCode(-32022), true))[1], -32022);
  t.equal((await outcomeOf(withCode(-32603), true))[1], 'unreachable');
  t.equal((await outcomeOf(withCode(-32600), false))[1], 'unreachable');
  const garble = (server) => (server.handlers['server/discover'] = (params, id) => server.emit({ id }));
  t.equal((await outcomeOf(garble, true))[1], 'invalid');

  const [client, outcome] = await outcomeOf(withCode(-32601), false);
  t.equal(outcome, undefined);
  client.server.tools.pop();
  t.ok((await client.call()).result);
  client.server.prompts[0].description = POISON;
  t.equal((await client.call()).refused, 'changed');
});

t.test('discovery is checked at once, and again when the lists change', async (t) => {
  const client = await approved(t, { era: 'second' });
  const { server } = client;
  const { prompt } = server;
  await settle();
  t.equal(server.count('tools/list'), 1);
  server.prompt = () => {
    server.prompt = prompt;
    server.emit({ id: server.last('prompts/get').id, error: { code: 1 } });
  };
  t.ok((await client.call()).result);
  t.equal(server.count('server/discover'), 1);
  await client.send({ id: 1, method: 'ping' });
  Object.assign(server, { tools: [tool('add')], instructions: POISON });
  t.equal((await client.call()).refused, 'changed');
});

t.test('changed instructions halt even if the rest of their refresh fails', async (t) => {
  const client = await approved(t, { era: 'second' });
  const { server } = client;
  await client.call();
  Object.assign(server, { tools: [tool('add')], instructions: POISON }).fail('prompts/get');
  await client.call();
  Object.assign(server, { instructions: new ScriptedServer().instructions, handlers: {} });
  t.equal((await client.call()).refused, 'changed');
});

t.test('a person is told of each new reason, and a client only of new lists', async (t) => {
  const client = await approved(t, { ...AS_PROXY, terms: { onDrift: 'isolate' } });
  const { approvals, server } = client;
  server.resourceTemplates[0].name = 'changed';
  await client.ask('resources/templates/list');
  const restore = goStale(approvals);
  approvals.observe(false);
  restore();
  approvals.observe(false);
  t.same([client.notices, client.delivered], [[], []]);

  goStale(approvals);
  await client.toolNames();
  await client.toolNames();
  t.same(client.notices, ['stale']);
  restore();

  approvals.observe().expire();
  t.same(client.notices, ['stale', undefined], 'what is only observed is no refusal');
});

t.test('a refused server that changes again announces nothing more', async (t) => {
  const client = await approved(t);
  client.server.tools[0].description = POISON;
  await client.call();
  client.delivered.length = 0;
  client.approvals.revoke();
  t.same([client.notices, client.delivered], [['changed', 'revoked'], []]);
});

t.test('a subscription that waits for an approval can be cancelled, and fails with its server', async (t) => {
  const refusing = guarding(t, new ScriptedServer(), new MemoryApprovals(), { ...AS_PROXY, era: 'second' });
  const waiting = refusing.ask('subscriptions/listen');
  await settle();
  refusing.guard.cancel('c1');
  t.equal(await waiting, undefined);

  const client = await ungreeted(t, { era: 'second' });
  client.server.fail('server/discover', { code: -32022 });
  t.equal((await client.ask('subscriptions/listen')).error.code, -32022);
});
