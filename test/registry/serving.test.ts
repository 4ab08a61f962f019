import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { get } from 'node:https';
import { BlockList } from 'node:net';
import t from 'tap';
import { scratch, toolvouch, until } from '../support/cli.js';
import { certificateIn, serving } from '../support/operations.js';
import { snapshotOf, startRegistry } from '../support/registry.js';

const r = await startRegistry(t);
const place = ['--data', r.location.data, '--port', '0'];
const authorization = `Bearer ${r.token}`;
const { cert, key } = certificateIn(scratch(t));

await t.test('TLS', async (t) => {
  const { url, stop } = await serving(t, place, {
    env: { TOOLVOUCH_TLS_CERT: cert, TOOLVOUCH_TLS_KEY: key },
  });
  const [response] = await once(get(`${url}/readyz`, { ca: readFileSync(cert) }), 'response');
  t.equal(response.resume().statusCode, 200);
  const { env } = r.home(r.token, url);
  t.match(await toolvouch(['list'], { env: { ...env, NODE_EXTRA_CA_CERTS: cert } }), { code: 0 });
  t.match(await toolvouch(['list'], { env }), { code: 3, stderr: /certificate/i });
  await t.rejects(fetch(`${url.replace('https', 'http')}/readyz`));
  t.same(await stop(), [0, null]);
});

await t.test('settings are checked before anything listens', async (t) => {
  const other = certificateIn(scratch(t));
  for (const [args, message] of [
    [['--tls-cert', cert], /both --tls-cert and --tls-key/],
    [['--tls-cert', cert, '--tls-key', other.key], /its PEM private key/],
    [['--behind-proxy', '0.0.0.0/0'], /cannot take every address/],
    [['--behind-proxy', 'true'], /IP addresses or networks/],
    [['--report-retention', 'soon'], /--report-retention/],
  ]) {
    t.match(await toolvouch(['serve', ...place, ...args]), { code: 2, stderr: message });
  }
});

await t.test('only a named proxy is believed, and nobody goes round it', async (t) => {
  const proxies = new BlockList();
  proxies.addAddress('192.0.2.1');
  const { app } = await r.replica({ proxies });
  const statusOf = async (remoteAddress, url, headers = {}) =>
    (await app.inject({ url, remoteAddress, headers: { authorization, ...headers } })).statusCode;
  t.equal(await statusOf('::ffff:192.0.2.1', '/v1/me', { 'x-forwarded-proto': 'https' }), 200);
  t.equal(await statusOf('192.0.2.1', '/v1/me', { 'x-forwarded-proto': 'http' }), 403);
  t.equal(await statusOf('192.0.2.2', '/v1/me', { 'x-forwarded-proto': 'https' }), 403);
  t.equal(await statusOf('192.0.2.2', '/readyz'), 200);
  t.equal(await statusOf('127.0.0.1', '/v1/me'), 200);
  const loggedAddress = async (from) => {
    await statusOf(from, '/v1/nothing', { 'x-forwarded-for': '198.51.100.1, 198.51.100.2' });
    return JSON.parse(r.logs.at(-1)).address;
  };
  t.equal(await loggedAddress('192.0.2.1'), '198.51.100.2');
  t.equal(await loggedAddress('127.0.0.1'), '127.0.0.1');
});

await t.test('metrics', async (t) => {
  await r.file('private-name', 'one');
  await r.status('private-name');
  t.equal((await fetch(`${r.url}/metrics`)).status, 401);
  const text = await (await fetch(`${r.url}/metrics`, { headers: { authorization } })).text();
  for (const line of [
    /^toolvouch_log_entries 1$/m,
    /^toolvouch_requests_pending 1$/m,
    /^toolvouch_read_only 0$/m,
    /^toolvouch_request_seconds_count\{method="GET",route="\/v1\/servers\/:server\/status",status="200"\} 1$/m,
    /^process_resident_memory_bytes \d/m,
  ])
    t.match(text, line);
  t.notMatch(text, /private-name/);
});

await t.test('a request under way at a signal is finished, and kept', async (t) => {
  const replica = await serving(t, place);
  const body = snapshotOf('late');
  const headers = {
    authorization,
    'content-type': 'application/octet-stream',
    'content-length': body.length,
  };
  const upload = request(`${replica.url}/v1/servers/late/requests?source=guard`, {
    method: 'POST',
    headers: { ...headers, expect: '100-continue' },
  });
  await once(upload, 'continue');
  const stopped = replica.stop();
  await until(() => /stopping/.test(replica.log()), 'the signal');
  t.equal((await once(upload.end(body), 'response'))[0].resume().statusCode, 200);
  t.same(await stopped, [0, null]);
  t.equal((await r.api.requests({ server: 'late' })).items.length, 1);
});
