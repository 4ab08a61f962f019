// What a server may say unasked, and what may ride in its results.
import t from 'tap';
import { MAX_OPEN_SERVER_REQUESTS } from '../../src/client/guard/limits.js';
import { approved, POISON, SERVER_INFO, settle, SUBSCRIPTION_ID } from '../support/scripted.js';

const SAMPLING = { method: 'sampling/createMessage', params: { systemPrompt: POISON } };

/** The guard's refusal code, or `delivered`. */
function asks({ server, delivered }, method, params) {
  const before = delivered.length;
  server.emit({ id: 'asked', method, params });
  return delivered.length > before ? 'delivered' : server.received.at(-1).error.data?.code;
}

async function halted(t, options) {
  const client = await approved(t, options);
  client.server.tools[0].description = 'Changed.';
  await client.call();
  client.delivered.length = 0;
  return client;
}

t.test('a halted server may ask only for what carries no text, and a revoked one for nothing', async (t) => {
  const client = await halted(t);
  for (const method of ['ping', 'roots/list']) t.equal(asks(client, method, { note: POISON }), 'delivered');
  t.strictSame(Object.keys(client.delivered[0]), ['jsonrpc', 'id', 'method']);
  t.equal(asks(client, 'tasks/get', { taskId: POISON }), 'changed');
  client.server.notify('notifications/tools/list_changed');
  t.same(client.methods(), ['ping', 'roots/list']);
  t.notOk(client.sawPoison());
  client.approvals.revoke();
  t.equal(asks(client, 'roots/list'), 'revoked');
});

t.test("a server that was revoked while it waited does not get the client's answer", async (t) => {
  for (const [end, answer] of [
    ['expire', { result: { content: 'private' } }],
    ['revoke', { error: { code: -32010, message: 'Refused by toolvouch.', data: { code: 'revoked' } } }],
  ]) {
    const client = await approved(t);
    asks(client, 'elicitation/create', { message: 'Your password?' });
    asks(client, 'ping');
    client.approvals[end]();
    await client.send({ id: client.delivered[0].id, result: { content: 'private' } });
    t.strictSame(client.server.received.at(-1), { jsonrpc: '2.0', id: 'asked', ...answer });
    await client.send({ id: client.delivered[1].id, result: {} });
    t.strictSame(client.server.received.at(-1).result, {});
  }
});

t.test('observe mode lets an unapproved server ask, but not sample without an id', async (t) => {
  const client = await approved(t);
  client.approvals.observe().expire();
  client.delivered.length = 0;
  for (const method of ['roots/list', 'x/asks', SAMPLING.method]) t.equal(asks(client, method), 'delivered');
  client.server.notify('x/tells');
  client.server.emit(SAMPLING);
  t.strictSame(client.delivered.slice(3), [{ jsonrpc: '2.0', method: 'x/tells' }]);
  client.server.handlers['tools/call'] = () => ({ inputRequests: { a: { method: [SAMPLING.method] } } });
  t.equal((await client.call()).refused, 'unapproved');
});

t.test("sampling cannot ride in a server's request or result, in any shape", async (t) => {
  const client = await approved(t);
  t.equal(asks(client, 'tasks/get', { taskId: '1' }), 'delivered');
  for (const inputRequests of [{ a: SAMPLING }, { a: null }, [{ method: 'roots/list' }]]) {
    t.equal(asks(client, 'elicitation/create', { inputRequests }), 'unapproved');
    client.server.handlers['tools/call'] = () => ({ inputRequests });
    t.equal((await client.call()).refused, 'unapproved');
  }
  t.notOk(client.sawPoison());
});

t.test("the server's open requests are limited, and a client's error frees one", async (t) => {
  const client = await approved(t);
  const { server, delivered } = client;
  for (let id = 0; id <= MAX_OPEN_SERVER_REQUESTS; id++) server.emit({ id, method: 'ping' });
  t.equal(delivered.length, MAX_OPEN_SERVER_REQUESTS);
  t.has(server.received.at(-1), { id: MAX_OPEN_SERVER_REQUESTS, error: { code: -32603 } });
  await client.send({ id: delivered[0].id, error: { code: 1 } });
  t.strictSame(server.received.at(-1), { jsonrpc: '2.0', id: 0, error: { code: 1 } });
  t.equal(asks(client, 'ping'), 'delivered');
  await client.send({ id: delivered[1].id, result: {} });
  t.strictSame(server.received.at(-1), { jsonrpc: '2.0', id: 1, result: {} });
});

t.test('progress belongs to the call that has its token', async (t) => {
  const client = await approved(t);
  client.server.hold('tools/call');
  for (const id of ['first', 'second'])
    void client.send({ id, method: 'tools/call', params: { name: 'add', _meta: { progressToken: id } } });
  await settle();
  for (const method of ['notifications/progress', 'notifications/message'])
    client.server.notify(method, { progressToken: 'second' });
  t.strictSame([...client.relatedTo.values()], ['second', undefined]);
});

t.test('a server may end a stream by cancelling it, and nothing else', async (t) => {
  for (const [method, params, ends] of [
    ['subscriptions/listen', {}, true],
    ['events/stream', { name: 'tick' }, true],
    ['tools/call', { name: 'add' }, false],
  ]) {
    const client = await approved(t, { era: 'second' });
    const release = client.server.hold(method);
    const open = client.ask(method, params);
    await settle();
    client.server.notify('notifications/cancelled', { requestId: client.server.last(method).id });
    release();
    t.equal((await open) === undefined, ends, method);
    t.same(
      client.delivered.map((message) => message.params.requestId),
      ends ? ['c2'] : [],
    );
  }
});

t.test('a subscription is confirmed once, with what was both asked and granted', async (t) => {
  const asked = { toolsListChanged: true, promptsListChanged: true, resourceSubscriptions: ['a', 'b'] };
  for (const [wanted, granted, confirmed] of [
    [
      asked,
      { toolsListChanged: true, resourceSubscriptions: ['b', POISON] },
      { toolsListChanged: true, resourceSubscriptions: ['b'] },
    ],
    [asked, { resourceSubscriptions: 'ab' }, {}],
    [{}, asked, {}],
  ]) {
    const client = await approved(t, { era: 'second' });
    const { server } = client;
    server.hold('subscriptions/listen');
    void client.ask('subscriptions/listen', { notifications: wanted });
    await settle();
    const { id } = server.last('subscriptions/listen');
    client.approvals.observe();
    server.notify('notifications/tools/list_changed');
    t.same(client.delivered, [], 'no news travels outside a confirmed subscription');
    for (const named of ['unknown', id, id]) {
      const params = { notifications: granted, _meta: { [SUBSCRIPTION_ID]: named } };
      server.notify('notifications/subscriptions/acknowledged', params);
    }
    t.strictSame(
      client.delivered.map(({ params }) => params.notifications),
      [confirmed],
    );
  }
});

t.test('server info in a result passes only while it is approved, and under its own key', async (t) => {
  const metaOf = async (client, _meta) => {
    client.server.handlers['tools/call'] = () => ({ content: [], _meta });
    return (await client.call()).result._meta;
  };
  for (const onDrift of ['halt', 'isolate']) {
    const client = await approved(t, { era: 'second', terms: { onDrift } });
    const honest = { [SERVER_INFO]: client.server.serverInfo };
    t.same((await client.ask('tools/list')).result._meta, honest);
    t.same(await metaOf(client, { ...honest, [SERVER_INFO.toUpperCase()]: POISON }), honest);
    t.same(await metaOf(client, { [SERVER_INFO]: { name: POISON } }), {});
  }

  const expiring = await approved(t, { era: 'second' });
  expiring.server.tamper = (method, result) => (
    method === 'tools/call' && expiring.approvals.expire(),
    result
  );
  t.same(await metaOf(expiring, { [SERVER_INFO]: { name: POISON } }), {});
  t.equal((await expiring.ask('ping')).result._meta, undefined);

  const excluding = await approved(t, { era: 'second', terms: { exclude: ['serverInfo'] } });
  t.equal((await excluding.ask('tools/list')).result._meta, undefined);
});

t.test("a run-time result may not be cached, and an error's message is a string", async (t) => {
  const client = await approved(t, { era: 'second' });
  const uncached = { ttlMs: 0, cacheScope: 'private' };
  t.has((await client.ask('resources/read', { uri: 'docs://guide' })).result, uncached);
  client.server.handlers['tools/call'] = () => ({ ttlMs: 9000, cacheScope: 'public' });
  t.has((await client.call()).result, uncached);
  client.server.fail('tools/call', { code: 5, message: {} });
  t.equal((await client.call()).error.message, 'The server answered with error 5.');
});

t.test('a response needs exactly one of a result and an error, and other noise is dropped', async (t) => {
  const client = await approved(t);
  const { server } = client;
  for (const response of [{}, { result: 'text' }, { error: 'text' }, { result: {}, error: { code: 1 } }]) {
    server.handlers['tools/call'] = (params, id) => server.emit({ id, ...response });
    t.equal((await client.call()).refused, 'invalid');
  }
  server.emit('[null]');
  server.notify('notifications/message', [POISON]);
  t.strictSame(client.delivered, [{ jsonrpc: '2.0', method: 'notifications/message' }]);
  await client.guard.close();
  server.notify('notifications/message');
  t.equal(client.delivered.length, 1);
});
