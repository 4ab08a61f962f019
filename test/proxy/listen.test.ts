import { mock } from 'node:test';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import t from 'tap';
import { readBody } from '../../src/mcp/http/body.js';
import { request } from '../../src/mcp/http/request.js';
import { parseListenAddress } from '../../src/proxy/listen/address.js';
import { admission } from '../../src/proxy/listen/admission.js';
import { MAX_SESSIONS, SESSION_IDLE_MS } from '../../src/proxy/listen/limits.js';
import { listen } from '../../src/proxy/listen/listen.js';
import { until } from '../support/cli.js';
import { ENVELOPE, INITIALIZE, resultFor } from '../support/http.js';

const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
const TOOL = {
  name: 'wait',
  inputSchema: { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } },
};
const RESULTS = {
  initialize: { ...INITIALIZE, serverInfo: INITIALIZE.clientInfo, capabilities: { tools: {} } },
  'server/discover': { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } },
  'tools/list': { tools: [TOOL] },
};

/** The test plays the guard. Handshakes and lists are answered for it. */
async function start(t, token = undefined) {
  const guards = [];
  const listener = await listen({ host: '127.0.0.1', port: 0, token }, (deliver, ended) => {
    const guard = { deliver, ended, got: [], isClosed: false };
    guards.push(guard);
    return {
      fromClient(message) {
        const result = RESULTS[message.method];
        if (result)
          deliver(resultFor(message, { ...result, resultType: 'complete', ttlMs: 0, cacheScope: 'private' }));
        else guard.got.push(message);
      },
      close: async () => void (guard.isClosed = true),
    };
  });
  t.teardown(() => listener.close());
  const send = (message, headers = {}, method = 'POST') =>
    request(new URL(listener.url), {
      method,
      headers: { 'content-type': 'application/json', ...headers },
      body: typeof message === 'object' ? JSON.stringify({ jsonrpc: '2.0', ...message }) : message,
    });
  const initialize = (headers = {}) => send({ id: 0, method: 'initialize', params: INITIALIZE }, headers);
  const open = async () => {
    const response = await initialize();
    await messagesIn(response);
    return { 'mcp-session-id': response.headers['mcp-session-id'] };
  };
  const stateless = (id, method, { _meta = {}, ...params } = {}, headers = {}) =>
    send(
      { id, method, params: { ...params, _meta: { ...ENVELOPE, ..._meta } } },
      { 'mcp-protocol-version': '2026-07-28', 'mcp-method': method, 'mcp-name': 'wait', ...headers },
    );
  const received = (count) => until(() => guards[0]?.got.length >= count && guards[0].got);
  return { listener, guards, send, initialize, open, stateless, received };
}

const textOf = async (response) => String(await readBody(await response, 1e6));
const statusOf = async (response) => (await response).resume().statusCode;
const messagesIn = async (response) =>
  [...(await textOf(response)).matchAll(/^(?:data: )?(\{.*)$/gm)].map(([, json]) => JSON.parse(json));

t.test('the official client, in each era', async (t) => {
  for (const mode of ['legacy', 'auto']) {
    const { listener, guards } = await start(t);
    const client = new Client(INITIALIZE.clientInfo, { versionNegotiation: { mode } });
    await client.connect(new StreamableHTTPClientTransport(new URL(listener.url)));
    t.equal(client.getNegotiatedProtocolVersion(), mode === 'auto' ? '2026-07-28' : '2025-11-25');
    t.same((await client.listTools()).tools, [TOOL]);
    await client.close();
    await listener.close();
    t.has(guards, [{ isClosed: true }]);
  }
});

t.test('who is let in', async (t) => {
  const { initialize, guards } = await start(t);
  for (const origin of ['https://page.test', 'null', 'http://localhost.page.test'])
    t.equal(await statusOf(initialize({ origin })), 403, origin);
  for (const host of ['page.test', '127.0.0.1.page.test', 'page.test@localhost'])
    t.equal(await statusOf(initialize({ host })), 403, host);
  t.equal(await statusOf(initialize({ 'content-type': 'text/plain' })), 415);
  t.same(guards, [], 'none of those starts a server');
  t.equal(await statusOf(initialize({ origin: 'http://localhost:3000', host: 'localhost' })), 200);

  const token = 'sixteen-letters!';
  const locked = await start(t, token);
  for (const authorization of ['', 'Bearer wrong', token])
    t.equal(await statusOf(locked.initialize({ authorization })), 401);
  t.equal(await statusOf(locked.initialize({ authorization: `Bearer ${token}`, host: 'proxy.test' })), 200);
  t.throws(() => admission('0.0.0.0', undefined), /TOOLVOUCH_LISTEN_TOKEN/);
  t.throws(() => admission('127.0.0.1', ''), /at least 16/);
});

t.test('addresses', async (t) => {
  t.same(
    ['80', ':80', 'LOCALHOST:80', '[::1]:80'].map((text) => parseListenAddress(text).host),
    ['127.0.0.1', '127.0.0.1', 'localhost', '[::1]'],
  );
  for (const text of ['', 'host', '65536', 'http://host:1', '::1:80'])
    t.throws(() => parseListenAddress(text), /HOST:PORT/);
  const { port } = new URL((await start(t)).listener.url);
  await t.rejects(listen(parseListenAddress(port), undefined), /EADDRINUSE/);
});

t.test('bad bodies', async (t) => {
  const { send, guards } = await start(t);
  for (const body of [
    '',
    '{',
    '['.repeat(100_000),
    '[]',
    '7',
    { id: {}, method: 'ping' },
    { id: 1, method: 'ping' },
  ])
    t.equal(await statusOf(send(body)), 400);
  t.equal(await statusOf(send('', { 'content-length': String(2 ** 30) })), 413);
  t.same(guards, []);
});

t.test('in a session', async (t) => {
  const { send, open, guards, received } = await start(t);
  const session = await open();
  const [guard] = guards;
  guard.deliver({ method: 'roots/list', id: 'early' });
  const standing = await send(undefined, session, 'GET');
  const batch = send(
    '[{"jsonrpc":"2.0","id":12345678901234567891,"method":"a"},{"jsonrpc":"2.0","id":"x","method":"b"}]',
    session,
  );
  const [first, second] = await received(2);
  guard.deliver({ method: 'notifications/message' });
  guard.deliver({ method: 'notifications/tools/list_changed' });
  guard.deliver(resultFor(first));
  t.equal(
    await statusOf(send({ method: 'notifications/cancelled', params: { requestId: 'x' } }, session)),
    202,
  );
  t.equal(guard.got[2].params.requestId, second.id);
  t.match(await textOf(batch), /notifications\/message.*"id":12345678901234567891,/s);

  const unanswered = await send({ id: 2, method: 'c' }, session);
  t.equal(
    await statusOf(send({ id: 3, method: 'c' }, { ...session, 'mcp-protocol-version': '1999-01-01' })),
    400,
  );
  guard.ended();
  t.has(await messagesIn(unanswered), [{ id: 2, error: { code: -32000 } }]);
  t.same(
    (await messagesIn(standing)).map(({ method }) => method),
    ['roots/list', 'notifications/tools/list_changed'],
  );
  t.equal(await statusOf(send({ id: 4, method: 'c' }, session)), 404);
});

t.test('sessions end when deleted, crowded out or idle', async (t) => {
  mock.timers.enable({ apis: ['setInterval', 'Date'] });
  t.teardown(() => mock.timers.reset());
  const { send, open, initialize, guards } = await start(t);
  const isClosed = () => guards.map((guard) => guard.isClosed);
  t.equal(await statusOf(send(undefined, await open(), 'DELETE')), 200);
  await send(undefined, await open(), 'GET');
  await open();
  t.same(isClosed(), [true, false, false]);
  mock.timers.tick(SESSION_IDLE_MS * 2);
  t.same(isClosed(), [true, false, true], 'an open stream keeps its session');
  await open();
  for (let count = 1; count < MAX_SESSIONS; count++) await send(undefined, await open(), 'GET');
  t.same(isClosed().slice(1, 5), [false, true, true, false]);
  t.equal(await statusOf(initialize()), 503);
});

t.test('clients without sessions share a guard, and nothing else', async (t) => {
  const { stateless, guards, received } = await start(t);
  const calls = [];
  for (const count of [1, 2]) {
    calls.push(stateless(1, 'tools/call', { name: 'wait', _meta: { progressToken: 'p' } }));
    await received(count);
  }
  const listening = stateless('s', 'subscriptions/listen');
  const [first, second, subscription] = await received(3);
  const [{ deliver }] = guards;
  deliver({ method: 'notifications/progress', params: { progressToken: second.params._meta.progressToken } });
  deliver({ method: 'notifications/message', params: { data: 'whose?' } });
  deliver({
    method: 'notifications/tools/list_changed',
    params: { _meta: { [SUBSCRIPTION_ID]: subscription.id } },
  });
  deliver(resultFor(second, { to: 'second' }));
  deliver(resultFor(first, { to: 'first' }));
  deliver(resultFor(subscription));
  t.strictSame(await messagesIn(calls[0]), [resultFor({ id: 1 }, { to: 'first' })]);
  t.strictSame(await messagesIn(calls[1]), [
    { method: 'notifications/progress', params: { progressToken: 'p' } },
    resultFor({ id: 1 }, { to: 'second' }),
  ]);
  t.has(await messagesIn(listening), [{ params: { _meta: { [SUBSCRIPTION_ID]: 's' } } }, { id: 's' }]);
  t.equal(guards.length, 1);

  const dropped = stateless(1, 'tools/call', { name: 'wait' });
  const { id } = (await received(4))[3];
  deliver({ method: 'notifications/message', params: {} }, id);
  (await dropped).destroy();
  t.has((await received(5))[4], { method: 'notifications/cancelled', params: { requestId: id } });
});

t.test('headers must agree with the body', async (t) => {
  const { stateless, guards } = await start(t);
  await textOf(stateless(1, 'tools/list'));
  const params = { name: 'wait', arguments: { region: 'west' } };
  for (const header of ['mcp-method', 'mcp-name', 'mcp-protocol-version', 'mcp-param-region']) {
    const response = await stateless(2, 'tools/call', params, {
      'mcp-param-region': 'west',
      [header]: 'other',
    });
    t.equal(response.statusCode, 400);
    t.has(await messagesIn(response), [{ id: 2, error: { code: -32020 } }], header);
  }
  t.same(guards[0].got, []);
});
