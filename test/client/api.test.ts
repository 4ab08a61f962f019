import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import t from 'tap';
import { MAX_ANSWER_BYTES } from '../../src/client/api/limits.js';
import { everyItem } from '../../src/client/api/pages.js';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { digestOf } from '../../src/snapshot/snapshot.js';
import { cleanEnvironment, ROOT } from '../support/cli.js';

const STREAM = { 'content-type': 'text/event-stream' };

async function answering(t, answer, path = '') {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    answer(response);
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
  for (const url of ['registry.example', 'ftp://registry.example', 'https://me:secret@registry.example'])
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
