// No container runs here. The file is validated, and its topology runs as plain processes on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { globalAgent, request } from 'node:https';
import { join } from 'node:path';
import t from 'tap';
import { cleanEnvironment, ROOT, scratch, toolvouch, until } from '../support/cli.js';
import { certificateIn, serving } from '../support/operations.js';
import { freePort, startPostgres } from '../support/postgres.js';

function servicesOf(...options) {
  const { PATH, HOME } = process.env;
  const args = ['--env-file', '/dev/null', ...options, 'config', '--format', 'json'];
  return JSON.parse(
    execFileSync('docker-compose', args, { cwd: ROOT, env: { PATH, HOME }, encoding: 'utf8' }),
  ).services;
}
const [single, replicated] = [servicesOf(), servicesOf('--profile', 'postgres')];
const addressOf = (name) => replicated[name].networks.default.ipv4_address;

await t.test('docker-compose.yml', async (t) => {
  t.same(Object.keys(single), ['registry']);
  t.match(single.registry, {
    ports: [{ host_ip: '127.0.0.1' }],
    volumes: [{ type: 'volume', target: single.registry.environment.TOOLVOUCH_DATA }],
  });
  t.same(Object.keys(replicated), ['postgres', 'proxy', 'replica-1', 'replica-2']);
  t.same(
    Object.keys(replicated).filter((name) => replicated[name].ports),
    ['proxy'],
  );
  const dockerfile = readFileSync(join(ROOT, 'Dockerfile'), 'utf8');
  t.match(dockerfile, /^USER node$/m);
  for (const [name, service] of Object.entries({ ...single, ...replicated })) {
    t.match(service, { user: /^(?!root$|0$)./, read_only: true, cap_drop: ['ALL'] }, `${name} is confined`);
    t.ok(
      service.build ? /^HEALTHCHECK/m.test(dockerfile) : service.healthcheck,
      `${name} has a health check`,
    );
    const secrets = Object.entries(service.environment ?? {}).filter(([key, value]) =>
      /PASS|SECRET|TOKEN/.test(key) ? value : /:\w+@/.test(value),
    );
    t.same(secrets, [], `${name} has no default secret`);
  }
});

await t.test('PostgreSQL, two replicas and nginx', async (t) => {
  const folder = scratch(t);
  const { cert } = certificateIn(folder);
  globalAgent.options.ca = readFileSync(cert);
  const [port, { database }] = [await freePort(), await (await startPostgres(t)).newLocation()];
  const url = `https://127.0.0.1:${port}`;
  const home = {
    TOOLVOUCH_HOME: join(folder, 'home'),
    TOOLVOUCH_PASSPHRASE: 'a passphrase for tests',
    NODE_EXTRA_CA_CERTS: cert,
  };
  async function run(...args) {
    const { code, stdout, stderr } = await toolvouch(args, { env: home, cwd: folder });
    return { code, stdout, output: stdout + stderr };
  }
  t.match(await run('init', '--url', url), { code: 0 });
  t.match(await run('move', '--to', database), { code: 0 }, 'it starts life on SQLite');

  let config = readFileSync(join(ROOT, 'docs/nginx.conf'), 'utf8')
    .replaceAll('/tmp/', `${folder}/`)
    .replaceAll('/etc/toolvouch/tls', folder)
    .replace(`listen ${replicated.proxy.ports[0].target} `, `listen 127.0.0.1:${port} `);
  const replicas = [];
  for (const name of ['replica-1', 'replica-2']) {
    const { environment } = replicated[name];
    t.equal(environment.TOOLVOUCH_BEHIND_PROXY, addressOf('proxy'));
    const here = {
      TOOLVOUCH_DATABASE: database,
      TOOLVOUCH_BEHIND_PROXY: '127.0.0.1',
      TOOLVOUCH_PORT: '0',
      TOOLVOUCH_URL: url,
    };
    replicas.push(await serving(t, [], { env: { ...environment, ...here } }));
    config = config.replaceAll(`${addressOf(name)}:7465`, new URL(replicas.at(-1).url).host);
  }
  if (/10\.74\.|listen \d+ /.test(config))
    throw new Error('nginx.conf and docker-compose.yml disagree on an address.');
  writeFileSync(join(folder, 'nginx.conf'), config);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn('nginx', ['-e', 'stderr', '-c', join(folder, 'nginx.conf')], {
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const closed = once(nginx, 'close');
  t.teardown(() => (nginx.kill(), closed));
  const get = async (path, headers = {}) =>
    (await once(request(url + path, { headers }).end(), 'response'))[0];
  await until(
    () =>
      get('/readyz').then(
        (response) => response.resume().statusCode === 200,
        () => false,
      ),
    'nginx',
  );

  const [, check] = /CMD (\["node".*)/.exec(readFileSync(join(ROOT, 'Dockerfile'), 'utf8'));
  const isHealthy = async (replica) => {
    const probe = spawn(process.execPath, JSON.parse(check).slice(1), {
      env: { ...cleanEnvironment(), TOOLVOUCH_PORT: new URL(replica.url).port },
      stdio: 'ignore',
    });
    return (await once(probe, 'close'))[0] === 0;
  };
  t.ok(await isHealthy(replicas[0]));

  const server = [process.execPath, join(ROOT, 'test/support/servers/both-eras.mjs')];
  const { digest } = JSON.parse((await run('capture', 'notes', '--json', '--', ...server)).stdout);
  t.match(await run('approve', 'notes', digest, '--reason', 'Reviewed', '--yes'), { code: 0 });
  const authorization = `Bearer ${readFileSync(join(home.TOOLVOUCH_HOME, 'token'), 'utf8').trim()}`;
  const events = [0, 0];
  for (const n of [0, 1]) {
    const stream = await get('/v1/servers/notes/status/stream', { authorization });
    stream
      .on('error', () => {})
      .on('data', (text) => (events[n] += String(text).split('event: status').length - 1));
    t.teardown(() => stream.destroy());
  }
  t.match(await run('revoke', 'notes', '--reason', 'Withdrawn', '--yes'), { code: 0 });
  await until(() => events.every((count) => count === 2), 'the proxy to pass the pushes on');
  t.equal((await get('/metrics/2', { authorization })).resume().statusCode, 200);
  t.equal((await get('/metrics/2', { 'x-forwarded-for': '192.0.2.1' })).resume().statusCode, 401);
  await until(() => /"status":401/.test(replicas[1].log()), 'the log');
  t.notMatch(replicas[1].log(), /192\.0\.2\.1/, 'a caller cannot choose its address');

  await replicas[0].stop('SIGKILL');
  t.notOk(await isHealthy(replicas[0]));
  t.match(await run('verify', 'notes', digest), { code: 1, output: /revoked/ });
  t.match(await run('approve', 'notes', digest, '--reason', 'Fixed', '--yes'), { code: 0 });
  t.match(await run('export', '--format', 'evidence', '--out', 'evidence.zip'), { code: 0 });
  t.match(await run('audit', 'evidence.zip'), { code: 0 });
  t.same(await replicas[1].stop(), [0, null]);
});
