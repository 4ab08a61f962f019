import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { json } from 'node:stream/consumers';
import t from 'tap';
import { scratch } from '../support/cli.js';
import { scripted, sendJson, serve } from '../support/http.js';
import { organisation } from '../support/organisation.js';

const HOST = 'mcp.example.test';
const RESULTS = {
  initialize: {
    protocolVersion: '2025-11-25',
    serverInfo: { name: 'far', version: '1' },
    capabilities: { tools: {} },
  },
  'tools/list': { tools: [{ name: 'search', inputSchema: { type: 'object' } }] },
};

const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(scratch(t), name));
const selfSigned = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${HOST} -addext subjectAltName=DNS:${HOST}`;
execFileSync('openssl', [...selfSigned.split(' '), '-keyout', key, '-out', certificate], { stdio: 'ignore' });

const inside = await scripted(t, (_call, response) => response.end());
const far = createTlsServer({ key: readFileSync(key), cert: readFileSync(certificate) });
await serve(
  t,
  async (request, response) => {
    if (request.url === '/prying')
      return response
        .writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${inside.url}"` })
        .end();
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method } = await json(request);
    if (id === undefined) return response.writeHead(202).end();
    const result = RESULTS[method];
    return sendJson(response, {
      jsonrpc: '2.0',
      id,
      ...(result ? { result } : { error: { code: -32601, message: 'No.' } }),
    });
  },
  far,
);

// Whatever it is asked for, it tunnels to the server above.
const corporate = createServer().on('connect', ({ headers }, socket) => {
  if (headers['proxy-authorization'] !== `Basic ${btoa('user:hidden')}`)
    return socket.end('HTTP/1.1 407 Who?\r\n\r\n');
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  return pipeline(socket, connect(far.address().port, '127.0.0.1'), socket, () => {});
});
const proxyUrl = await serve(t, (_request, response) => response.writeHead(502).end(), corporate);
const org = await organisation(t);

function capture(url, { login = 'user:hidden', trusted = certificate } = {}) {
  const proxy = proxyUrl.replace('//', `//${login}@`);
  const env = { https_proxy: proxy, http_proxy: proxy, no_proxy: 'none.test', NODE_EXTRA_CA_CERTS: trusted };
  // With CI set and no browser, a sign-in would be refused before its URLs are checked.
  return org.run(['capture', 'far', '--json', '--url', url], { env: { ...env, BROWSER: 'false' } });
}

t.setTimeout(300_000);

t.test('through a corporate proxy, with a private CA', async (t) => {
  t.match(await capture(`https://${HOST}/mcp`), { code: 0, stdout: /sha256:/ });
  t.match(await capture(`https://${HOST}/mcp`, { trusted: '' }), { code: 3, stderr: /NODE_EXTRA_CA_CERTS/ });
  t.match(await capture('https://other.example.test/mcp'), { code: 3, stderr: /ALTNAME/ });
  const refused = await capture(`https://${HOST}/mcp`, { login: 'stranger:hidden' });
  t.match(refused, { code: 3, stderr: /HTTP 407/ });
  t.notMatch(refused.stderr, 'hidden');
});

t.test('a public server cannot point its sign-in at this machine', async (t) => {
  t.match(await capture(`https://${HOST}/prying`), { code: 3, stderr: /network that it is not in/ });
  t.same(inside.seen, []);
});
