import t from 'tap';
import { proxyFor } from '../../src/mcp/http/agents.js';
import { readBody } from '../../src/mcp/http/body.js';
import { request } from '../../src/mcp/http/request.js';
import { scripted, serve } from '../support/http.js';

t.test('redirects are followed within the origin only', async (t) => {
  const other = await scripted(t, (_call, response) => response.end());
  const { origin } = await scripted(t, ({ path, body }, response) => {
    const location = { '/moved': '/here', '/away': other.url, '/loop': '/loop' }[path];
    response.writeHead(location ? 307 : 200, location && { location }).end(body);
  });
  const post = (path, more = {}) => request(new URL(path, origin), { method: 'POST', body: 'kept', ...more });
  t.equal(String(await readBody(await post('/moved'), 4)), 'kept');
  t.equal((await post('/moved', { followRedirects: false })).statusCode, 307);
  await t.rejects(post('/away'), /another origin/);
  await t.rejects(post('/loop'), /more than 5/);
  t.same(other.seen, []);
});

t.test('a kept socket that the server has closed costs only a repeatable request nothing', async (t) => {
  const used = new WeakSet();
  const { url } = await scripted(t, (_call, response) => {
    const { socket } = response;
    if (used.has(socket)) response.destroy();
    else response.end('ok');
    used.add(socket);
  });
  const send = async (options) => String(await readBody(await request(new URL(url), options), 2));
  t.same([await send({}), await send({})], ['ok', 'ok']);
  await t.rejects(send({ method: 'POST' }), /ECONNRESET/);
});

t.test('a header that HTTP forbids is not quoted', async (t) => {
  const { url } = await scripted(t, (_call, response) => response.end());
  const { message } = await request(new URL(url), { headers: { authorization: 'hidden\n' } }).catch(
    (error) => error,
  );
  t.match(message, /line break/);
  t.notMatch(message, 'hidden');
});

t.test('a corporate proxy', async (t) => {
  const proxy = await scripted(t, (_call, response) => response.end());
  Object.assign(process.env, {
    http_proxy: proxy.origin.replace('//', '//user:pass@'),
    no_proxy: '.inside.test',
  });
  await readBody(await request(new URL('http://mcp.example.test/mcp')), 0);
  t.has(proxy.seen, [
    { path: 'http://mcp.example.test/mcp', headers: { 'proxy-authorization': `Basic ${btoa('user:pass')}` } },
  ]);
  for (const host of ['mcp.inside.test', 'localhost', '127.0.0.1', '[::1]'])
    t.equal(proxyFor(new URL(`http://${host}/`)), '');
  process.env.http_proxy = proxy.origin.replace('http', 'socks5');
  await t.rejects(request(new URL('http://mcp.example.test/mcp')), /HTTP_PROXY/);
});

t.test('a switch of protocols is a failure, not a wait', async (t) => {
  const origin = await serve(t, (incoming) => {
    incoming.socket.write(
      'HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n',
    );
  });
  await t.rejects(request(new URL(origin)), { code: 'unreachable' });
});
