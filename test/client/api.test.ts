import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import t from 'tap';
import { MAX_ANSWER_BYTES, MAX_PAGES } from '../../src/client/api/limits.js';
import { everyItem } from '../../src/client/api/pages.js';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { otherServersOf } from '../../src/client/api/related-tools.js';
import { digestOf } from '../../src/snapshot/snapshot.js';
import { cleanEnvironment, ROOT } from '../support/cli.js';

const STREAM = { 'content-type': 'text/event-stream' };

async function answering(t, answer, path = '') {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    answer(response, request);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}${path}`;
  return { url, seen, api: new RegistryClient({ url, token: 'token' }) };
}

t.test('a token goes over plain HTTP only to loopback', async (t) => {
  const client = (url) => () => new RegistryClient({ url, token: 'token' });
  for (const url of ['http://registry.example', 'http://127.0.0.1.example', 'http://localhost.example'])
    t.throws(client(url), /plain HTTP/);
  for (const url of [
    'registry.example',
    'ftp://registry.example',
    'https://me@registry.example',
    'https://:secret@registry.example',
    'https://registry.example?a',
    'https://registry.example#a',
  ])
    t.throws(client(url), /must look like/);
  for (const url of ['https://registry.example', 'http://localhost:1', 'http://[::1]:1'])
    t.doesNotThrow(client(url));
});

t.test("paths go below the registry's own, and a redirect is not followed", async (t) => {
  const { api, seen, url } = await answering(
    t,
    (response) => response.writeHead(307, { location: '/elsewhere' }).end(),
    '/base/',
  );
  await t.rejects(api.status('a/b'), { status: 307, message: /not followed/ });
  t.same(seen, ['/base/v1/servers/a%2Fb/status']);
  t.equal(api.requestUrl('a', 'sha256:0'), `${url}requests/a/sha256:0`);
});

t.test('an answer that is late, too large or of another kind is an error', async (t) => {
  const cases = [
    [(response) => response.write('{'), { status: 0, code: 'unreachable' }, 200],
    [
      (response) => response.writeHead(200, { 'content-length': MAX_ANSWER_BYTES + 1 }).write('{'),
      { message: /larger than/ },
    ],
    [(response) => response.end('<html>'), { code: 'malformed' }],
    [(response) => response.end('{"items":1}'), { code: 'malformed' }],
    [
      (response) => response.writeHead(502, { 'retry-after': '7' }).end('<html>'),
      { message: /^[^<]*502[^<]*$/, retryAfterSeconds: 7 },
    ],
    [(response) => response.end('{"items":[],"next":"again"}'), { message: /does not end/ }],
  ];
  for (const [answer, error, timeoutMs] of cases) {
    const { api } = await answering(t, answer);
    await t.rejects(
      everyItem((cursor) => api.servers({ cursor }, { timeoutMs })),
      { name: 'RegistryError', ...error },
    );
  }
});

t.test('a call sends its body with its type, and only the parameters that have a value', async (t) => {
  const { api } = await answering(t, async (response, request) => {
    const { url, headers } = request;
    response.end(JSON.stringify({ url, type: headers['content-type'], body: await text(request) }));
  });
  const echo = async (call) => Object.values(await api.call('POST', '/echo', call));
  t.same(await echo({ query: { a: 0, b: null, c: undefined } }), ['/echo?a=0', '']);
  t.same(await echo({ json: { a: 1 } }), ['/echo', 'application/json', '{"a":1}']);
  t.same(await echo({ bytes: Buffer.from('a') }), ['/echo', 'application/octet-stream', 'a']);
});

t.test("a failure keeps the registry's code, and only a known code under 422 is a refusal", async (t) => {
  for (const [status, body, error] of [
    [422, { code: 'revoked', message: 'No.' }, { name: 'Refusal', code: 'revoked', message: 'No.' }],
    [422, { code: 'other', message: 'No.' }, { name: 'RegistryError', code: 'other' }],
    [409, { code: 'revoked', message: 'No.' }, { name: 'RegistryError', status: 409, code: 'revoked' }],
    [400, { code: 'malformed' }, { code: 'http', message: /Check its URL/ }],
    [400, { message: 'No.' }, { code: 'http' }],
    [300, {}, { code: 'http', message: /not followed/ }],
  ]) {
    const { api } = await answering(t, (response) => response.writeHead(status).end(JSON.stringify(body)));
    await t.rejects(api.me(), error);
  }
});

t.test('a call whose signal has aborted is not sent', async (t) => {
  const { api, seen } = await answering(t, (response) => response.end('{}'));
  await t.rejects(api.me({ signal: AbortSignal.abort() }), { code: 'unreachable' });
  t.same(seen, []);
});

t.test('each answer must have its shape', async (t) => {
  let body;
  const { api } = await answering(t, (response) => response.end(JSON.stringify(body)));
  const tool = { server: 'mail', name: 'send' };
  for (const [ask, good, ...changes] of [
    [() => api.consistency(1, 2), { root: 'a', proof: ['b'] }, { root: 1 }, { proof: 'b' }, { proof: [1] }],
    [() => api.checkpoint(), { checkpoint: 'a' }, { checkpoint: 1 }],
    [() => api.handover(), { revocations: [{}] }, { revocations: {} }, { revocations: [null] }],
    [() => api.createLogKey(), { publicKey: 'a' }, { publicKey: null }],
    [() => api.policies(), { items: [], next: null }, { items: {} }, { next: 1 }],
    [
      () => otherServersOf(api, 'notes', 'sha256:0'),
      { tools: [tool] },
      { tools: tool },
      { tools: [{ ...tool, server: 1 }] },
      { tools: [{ ...tool, name: 1 }] },
    ],
  ]) {
    body = good;
    await t.resolves(ask());
    for (const change of changes) {
      body = { ...good, ...change };
      await t.rejects(
        ask(),
        { code: 'malformed', message: /not a toolvouch registry's/ },
        JSON.stringify(body),
      );
    }
  }
});

t.test('a listing is read to its last page, if that comes within the limit', async (t) => {
  const pages = (count) =>
    everyItem(async (cursor = '1') => ({
      items: [cursor],
      next: Number(cursor) < count ? String(Number(cursor) + 1) : null,
    }));
  t.equal((await pages(MAX_PAGES)).length, MAX_PAGES);
  await t.rejects(pages(MAX_PAGES + 1), /does not end/);
});

t.test('a snapshot must hash to its digest', async (t) => {
  const { api } = await answering(t, (response) => response.end('bytes'));
  t.equal(String(await api.snapshot(digestOf(Buffer.from('bytes')))), 'bytes');
  await t.rejects(api.snapshot(digestOf(Buffer.from('other'))), { name: 'Refusal', code: 'invalid' });
});

t.test('a stream gives its statuses, and its end is an error', async (t) => {
  const statuses = [];
  const { api } = await answering(t, (response) =>
    response.writeHead(200, STREAM).end(':\n\nevent: later\ndata: 1\n\nevent: status\ndata: {"a":"é"}\n\n'),
  );
  await t.rejects(
    api.watch('a', {}, (status) => statuses.push(status)),
    { code: 'unreachable' },
  );
  t.same(statuses, [{ a: 'é' }]);
  const portal = await answering(t, (response) => response.end('<html>'));
  await t.rejects(
    portal.api.watch('a', {}, () => {}),
    { code: 'malformed' },
  );
});

t.test('an open stream ends on abort, and keeps no process alive', async (t) => {
  const { api, url } = await answering(t, (response) =>
    response.writeHead(200, STREAM).write('event: status\ndata: {}\n\n'),
  );
  const stop = new AbortController();
  await t.resolves(api.watch('a', { signal: stop.signal }, () => stop.abort()));
  const script = `
    import { RegistryClient } from './src/client/api/registry-client.ts';
    const work = setInterval(() => {}, 1000);
    new RegistryClient({ url: '${url}', token: 'token' }).watch('a', {}, () => { clearInterval(work); console.log('status'); });`;
  const run = promisify(execFile)(process.execPath, ['--import=tsx', '--input-type=module', '-e', script], {
    cwd: ROOT,
    env: cleanEnvironment(),
  });
  t.equal((await run).stdout, 'status\n');
});
