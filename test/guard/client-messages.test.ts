// What a client may send, and what it is told when a request fails.
import t from 'tap';
import { errorResponse, refusal } from '../../src/client/guard/errors.js';
import { MAX_OPEN_CALLS } from '../../src/client/guard/limits.js';
import { MemoryApprovals } from '../../src/client/testing.js';
import { MessageDecoder } from '../../src/mcp/decoder.js';
import { approved, guarding, POISON, ScriptedServer, settle } from '../support/scripted.js';

const CALL = { method: 'tools/call', params: { name: 'add' } };
const parse = (text) => new MessageDecoder().decode(Buffer.from(text));

t.test('what is not JSON-RPC gets an error, and is not sent on', async (t) => {
  const { guard, server } = await approved(t);
  server.received = [];
  for (const [message, id] of [
    [null, null],
    ['text', null],
    [{ id: 1 }, 1],
    [{ id: 1, method: 'ping', params: [] }, 1],
    [{ id: 1, method: 5, result: {} }, 1],
    [{ id: {}, method: 'ping' }, null],
  ]) {
    const error = { code: -32600, message: 'This is not a JSON-RPC message.' };
    t.strictSame(await guard.handle(message), { jsonrpc: '2.0', id, error });
  }
  t.same(server.received, []);
  t.same((await guard.handle({ id: 1, method: 'ping', params: null })).result, {});
  t.strictSame(Object.keys(server.received[0]), ['jsonrpc', 'id', 'method']);
});

t.test('an id is refused while it is open, whatever its size', async (t) => {
  const client = await approved(t);
  const call = (id) => client.send({ ...CALL, ...parse(`{"id":${id}}`) });
  const ids = ['1', '"1"', '9007199254740993', '9007199254740995'];
  const open = ids.map(call);
  for (const again of await Promise.all(ids.map(call))) t.equal(again.error.code, -32600);
  for (const answer of await Promise.all(open)) t.ok(answer.result);
  t.ok((await call(ids[0])).result);
});

t.test('open requests are limited', async (t) => {
  const client = await approved(t);
  client.server.hold('tools/list');
  const ended = [];
  for (let id = 0; id <= MAX_OPEN_CALLS; id++)
    void client.send({ id, ...CALL }).then((answer) => ended.push(answer));
  await settle();
  t.has(ended, [{ id: MAX_OPEN_CALLS, error: { code: -32600 } }]);
  t.equal(ended.length, 1);
});

t.test('a cancelled request gets no answer, and the server hears only of one that it works on', async (t) => {
  const client = await approved(t);
  const { guard, server } = client;
  const cancel = (requestId) => client.send({ method: 'notifications/cancelled', params: { requestId } });
  await cancel(null);
  guard.cancel('unknown');

  const listing = client.send({ id: 'list', method: 'tools/list' });
  await cancel('list');
  t.equal(await listing, undefined);

  server.hold('tools/call');
  const calling = client.send({ id: 'call', ...CALL });
  await settle();
  guard.cancel('call');
  await cancel('call');
  t.equal(await calling, undefined);
  t.equal(server.count('notifications/cancelled'), 0);
});

t.test('a closed guard ends its requests, and starts nothing', async (t) => {
  const client = await approved(t);
  client.server.hold('tools/call');
  const open = client.call();
  await settle();
  await client.guard.close();
  t.equal(await open, undefined);
  client.approvals.revoke();
  t.same(client.delivered, []);

  const unused = guarding(t, new ScriptedServer(), new MemoryApprovals().observe());
  await unused.guard.close();
  t.equal((await unused.greet()).refused, 'unreachable');
  t.equal(unused.server.connections, 0);
});

t.test('an error in the handshake keeps only what negotiation needs', async (t) => {
  const cases = [
    [-32022, { supported: ['2025-06-18', POISON] }, { supported: ['2025-06-18'], requested: '2025-11-25' }],
    [-32022, { supported: POISON }, { supported: [], requested: '2025-11-25' }],
    [
      -32021,
      { requiredCapabilities: { roots: POISON, [POISON]: {} } },
      { requiredCapabilities: { roots: {} } },
    ],
    [-32601, POISON, undefined, 'Method not found'],
    [7, POISON, undefined, 'The server answered with error 7.'],
  ];
  for (const [code, data, kept, message] of cases) {
    const client = guarding(t, new ScriptedServer(), new MemoryApprovals().observe());
    client.server.fail('initialize', { code, message: POISON, data });
    const { error } = await client.ask('initialize', { protocolVersion: '2025-11-25' });
    t.strictSame([error.code, error.data], [code, kept]);
    if (message) t.equal(error.message, message);
    t.notOk(client.sawPoison());
  }
});

t.test('a server that cannot be listed is unreachable, unless it asks for another version', async (t) => {
  const client = await approved(t);
  for (const method of ['resources/list', 'resources/templates/list', 'tools/list']) {
    client.server.fail(method);
    t.equal((await client.ask(method)).refused, 'unreachable', method);
  }
  t.equal((await client.call()).refused, 'unreachable');
  for (const code of [-32603, -32022]) {
    client.server.fail('tools/list', { code });
    t.equal((await client.send({ method: 'notifications/initialized' })).refused, 'unreachable');
  }
  t.equal((await client.call()).error.code, -32022);
  client.server.handlers['tools/list'] = () => ({ tools: 'none' });
  t.equal((await client.send({ method: 'notifications/initialized' })).refused, 'invalid');
});

t.test('a refusal names its code and the next step', async (t) => {
  const { error } = errorResponse(1, refusal('notes', 'changed'));
  t.has(error, { code: -32010, data: { code: 'changed' } });
  t.match(error.message, '`toolvouch diff notes`');
  t.match(refusal('notes', 'excluded', 'item').message, 'Use another');
});

t.test('a notification reaches only a greeted server that may have it', async (t) => {
  const captured = await new ScriptedServer().snapshot();
  const approvals = new MemoryApprovals().approve(captured, { allow: ['method:x/allowed'] });
  const client = guarding(t, new ScriptedServer(), approvals);
  const { server } = client;
  const passing = async () => {
    const methods = ['notifications/progress', 'x/allowed', 'x/other'];
    server.received = [];
    for (const method of methods) await client.send({ method });
    return methods.filter((method) => server.count(method));
  };
  t.same(await passing(), []);
  await client.ask('initialize', { protocolVersion: '2025-11-25' });
  await client.ask('ping');
  t.equal(server.count('ping'), 0);
  t.same(await passing(), []);
  await client.greet();
  t.same(await passing(), ['notifications/progress', 'x/allowed']);
  server.tools[0].description = POISON;
  await client.call();
  t.same(await passing(), ['notifications/progress']);
  approvals.observe();
  t.same(await passing(), ['notifications/progress', 'x/allowed', 'x/other']);
  approvals.revoke();
  t.same(await passing(), []);
});

t.test('a use counts as observed only if observe mode let a refusal pass', async (t) => {
  const client = await approved(t);
  await client.ask('ping');
  client.approvals.observe();
  await client.call();
  await client.call('unlisted');
  client.server.handlers['tools/call'] = (params, id) => client.server.emit({ id });
  await client.call('unlisted');
  client.server.handlers['tools/call'] = () => client.approvals.revoke() && { content: [] };
  await client.call('unlisted');
  t.strictSame(
    client.uses.map(({ outcome, observed }) => [outcome, observed]),
    [
      ['allowed', false],
      ['unapproved', true],
      ['invalid', false],
      ['revoked', false],
    ],
  );

  const proxy = await approved(t, { staysConnected: true });
  proxy.approvals.revoke();
  await proxy.ask('tools/list');
  t.has(proxy.uses, [{ outcome: 'revoked', observed: false }]);
});

t.test('a name that is no string is an invalid parameter', async (t) => {
  const client = await approved(t);
  t.match((await client.call(['add'])).error, { code: -32602, message: /"name" must be a string/ });
});

t.test("a server's error about the log level reaches the client", async (t) => {
  const client = await approved(t);
  client.server.fail('logging/setLevel', { code: -32602, message: 'No such level.' });
  t.equal((await client.ask('logging/setLevel', { level: 'loud' })).error?.code, -32602);
});
