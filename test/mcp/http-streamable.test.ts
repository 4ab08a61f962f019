import { once } from 'node:events';
import t from 'tap';
import { parseJson, stringifyJson } from '../../src/mcp/json-text.js';
import { until } from '../support/cli.js';
import { startConformanceServer } from '../support/conformance/server.js';
import {
  connect,
  ENVELOPE,
  event,
  INITIALIZE,
  resultFor,
  scripted,
  sendJson,
  startStream,
} from '../support/http.js';

const SECRET = 'do-not-repeat-this';

/** A server with one session, whose handshake needs no script. */
function withSession(t, script, standing = (_call, response) => response.writeHead(405).end()) {
  return scripted(t, (call, response) => {
    const { method } = call.message;
    if (call.verb === 'GET') standing(call, response);
    else if (method === 'initialize') {
      sendJson(response, resultFor(call.message, { protocolVersion: '2025-06-18' }), 200, {
        'mcp-session-id': 'one',
      });
    } else if (call.message.id === undefined) response.writeHead(202).end();
    else script(call, response);
  });
}

t.test('the official server, in a session', async (t) => {
  const peer = connect(t, { url: await startConformanceServer(t) });
  await peer.initialize();
  await peer.ask('tools/call', { name: 'test_tool_with_progress', _meta: { progressToken: 'p' } });
  const progress = peer.messages.filter(({ value }) => value.method === 'notifications/progress');
  t.same(
    progress.map(({ during }) => during),
    [2, 2, 2],
    'notifications name the request that they came with',
  );
  const resumed = await peer.ask('tools/call', { name: 'test_reconnection' });
  t.equal(resumed.result.content[0].text, 'Resumed.', 'a stream that the server closes is resumed');
});

t.test('the official server, with no session', async (t) => {
  const peer = connect(t, { url: await startConformanceServer(t) });
  const { result } = await peer.ask('tools/list', { _meta: ENVELOPE });
  const tool = result.tools.find(({ name }) => name === 'test_region_header');
  const call = (region, options) =>
    peer.ask('tools/call', { name: tool.name, arguments: { region }, _meta: ENVELOPE }, options);
  for (const region of ['west', ' padded ', 'Zürich\r\nX: 1', '=?base64?YQ==?=', '']) {
    t.equal((await call(region, { tool })).result.content[0].text, region);
  }
  t.equal((await call('west', {})).error.code, -32020, 'the server does check the header');
  const _meta = { ...ENVELOPE, 'io.modelcontextprotocol/protocolVersion': '2099-01-01' };
  t.same((await peer.ask('server/discover', { _meta })).error.data.supported, ['2026-07-28']);
});

t.test('nothing overtakes the handshake, and closing ends the session', async (t) => {
  let acknowledged = false;
  const server = await scripted(t, ({ verb, message }, response) => {
    if (verb !== 'POST') response.writeHead(405).end();
    else if (message.id === undefined)
      setTimeout(() => ((acknowledged = true), response.writeHead(202).end()), 50);
    else
      sendJson(response, resultFor(message, { protocolVersion: '2025-06-18', acknowledged }), 200, {
        'mcp-session-id': 'one',
      });
  });
  const peer = connect(t, { url: server.url, headers: { 'X-Key': 'k' } });
  await peer.initialize();
  t.equal((await peer.ask('tools/list')).result.acknowledged, true);
  await peer.connection.close();
  const [first, ...later] = server.seen;
  t.equal(first.headers['mcp-protocol-version'], undefined);
  for (const { headers } of later)
    t.has(headers, { 'mcp-session-id': 'one', 'mcp-protocol-version': '2025-06-18', 'x-key': 'k' });
  t.equal(later.filter(({ verb }) => verb === 'DELETE').length, 1);
  t.equal(peer.closed, undefined);
});

t.test('the standing stream is opened again where it broke', async (t) => {
  const server = await withSession(t, undefined, ({ headers }, response) => {
    const after = headers['last-event-id'];
    if (after) startStream(response).write(event({ method: `after ${after}` }));
    else startStream(response).end(`retry: 1\nid: 7\n${event({ method: 'first' })}`);
  });
  const peer = connect(t, server);
  await peer.initialize();
  await until(() => peer.messages.length === 3);
  t.strictSame(
    peer.messages.slice(1),
    ['first', 'after 7'].map((method) => ({ value: { method }, during: undefined })),
  );
});

t.test('a lost session ends the connection and is not started again', async (t) => {
  const server = await withSession(t, (_call, response) => response.writeHead(404).end());
  const peer = connect(t, server);
  await peer.initialize();
  await t.rejects(peer.ask('tools/call'), /ended the session/);
  t.match(peer.closed, { code: 'unreachable' });
  t.equal(server.seen.filter(({ message }) => message.method === 'initialize').length, 1);
});

t.test('cancelling closes the stream, and only a session is also told', async (t) => {
  for (const _meta of [undefined, ENVELOPE]) {
    let closed;
    const server = await withSession(t, (_call, response) => (closed = once(startStream(response), 'close')));
    const peer = connect(t, server);
    if (!_meta) await peer.initialize();
    void peer
      .ask('tools/call', { name: 'slow', _meta })
      .catch(() => t.fail('a cancelled request does not fail'));
    await until(() => closed !== undefined);
    peer.tell('notifications/cancelled', { requestId: peer.lastId });
    await closed;
    t.equal(
      server.seen.some(({ message }) => message.method === 'notifications/cancelled'),
      !_meta,
    );
  }
});

t.test('an error status', async (t) => {
  const error = { code: -32000, message: 'No.' };
  const server = await scripted(t, ({ message: { id, params } }, response) => {
    const body = {
      text: SECRET,
      own: { jsonrpc: '2.0', id, error },
      early: { jsonrpc: '2.0', id: null, error },
    };
    sendJson(response, body[params?.body ?? 'text'], params?.status ?? 405);
  });
  const peer = connect(t, {
    url: `${server.url}/${SECRET}?key=${SECRET}`,
    headers: { authorization: SECRET },
  });
  for (const status of [200, 202, 400, 401, 403, 404, 429, 500]) {
    const failure = await peer.ask('tools/call', { status }).catch((error) => error);
    t.equal(failure.code, 'unreachable');
    t.notMatch(failure.message, SECRET, `${status} quotes nothing`);
  }
  t.same((await peer.ask('tools/call', { status: 400, body: 'own' })).error, error);
  t.same(
    (await peer.ask('tools/call', { status: 400, body: 'early' })).error,
    error,
    'an error without an id answers the request',
  );
  await t.rejects(peer.ask('tools/call', { status: 500, body: 'own' }), /HTTP 500/);
  t.equal(
    (await peer.ask('server/discover', { _meta: ENVELOPE })).error.code,
    -32601,
    'an older server is told apart',
  );
  await t.rejects(peer.ask('server/discover', { status: 403, _meta: ENVELOPE }), /HTTP 403/);
  await t.rejects(peer.ask('initialize', INITIALIZE), /HTTP 405/);
});

t.test('a request that can get no answer fails, and the connection lives on', async (t) => {
  const server = await scripted(t, ({ message }, response) => {
    if (message.method === 'ended') startStream(response).end('data: not JSON\n\n');
    else if (message.method === 'other id')
      startStream(response).end(event(resultFor({ id: String(message.id) })));
    else if (message.method === 'unresumable') startStream(response).end('retry: 1\nid: 1\ndata:\n\n');
    else if (message.method === 'deep') startStream(response).write(`data: ${'['.repeat(100_000)}\n\n`);
    else if (message.method === 'large')
      response.writeHead(200, { 'content-length': 2 ** 30 }).flushHeaders();
    else if (message.method === 'ping') sendJson(response, resultFor(message));
    else response.destroy();
  });
  const peer = connect(t, server);
  for (const method of ['ended', 'other id', 'unresumable'])
    await t.rejects(peer.ask(method), { code: 'unreachable' });
  for (const method of ['deep', 'large']) await t.rejects(peer.ask(method), { code: 'invalid' });
  await peer.ask('ping');
  await t.rejects(peer.ask('tools/call'), { code: 'unreachable' });
  t.equal(
    server.seen.filter(({ message }) => message.method === 'tools/call').length,
    1,
    'a call is never sent twice',
  );
});

t.test('big integers and a 50 MB result survive both kinds of response', async (t) => {
  const text = 'é'.repeat(25_000_000);
  const server = await scripted(t, ({ message, body }, response) => {
    const answer = `{"jsonrpc":"2.0","id":${message.id},"result":{"echo":${body},"text":"${text}"}}`;
    if (message.method === 'json') response.end(answer);
    else startStream(response).end(`data: ${answer}\r\n\r\n`);
  });
  const peer = connect(t, server);
  for (const method of ['json', 'stream']) {
    const { result } = await peer.ask(method, parseJson('{"n":12345678901234567891}'));
    t.equal(stringifyJson(result.echo.params), '{"n":12345678901234567891}');
    t.ok(result.text === text);
  }
});
