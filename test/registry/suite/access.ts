import fc from 'fast-check';
import { ROLES } from '../../../src/client/api/types.js';
import { until } from '../../support/cli.js';
import { DAY } from '../../support/registry.js';
import { watching } from './watching.js';

const AGENT_MAY =
  /^(GET \/v1\/(me|openapi\.json|policies|log\/consistency|snapshots\/:digest|servers\/:server\/status(\/stream)?|requests\/:server\/:digest\/related-tools)|POST \/v1\/(servers\/:server\/requests|reports))$/;

export async function access(t, start) {
  await t.test('every route, with no token and with each role', async (t) => {
    const r = await start(t);
    const tokens = { none: undefined, unknown: 'tvt_unknown' };
    for (const role of ROLES) tokens[role] = (await r.clientFor(role)).issued.token;
    for (const { method, url, access } of r.app.routeTable) {
      const route = `${method} ${url}`;
      if (access === 'tokenless') {
        t.notMatch(url, /^\/v1\//, `${route} needs no token, so it is no part of the API`);
        continue;
      }
      if (access.includes('agent')) t.match(route, AGENT_MAY);
      if (access.includes('auditor')) t.equal(method, 'GET', `an auditor only reads: ${route}`);
      for (const [who, token] of Object.entries(tokens)) {
        const headers = token ? { authorization: `Bearer ${token}` } : {};
        const response = await fetch(r.url + url.replace(/:\w+/g, 'a'), { method, headers });
        await response.body?.cancel();
        const refusal = !ROLES.includes(who as never) ? 401 : access.includes(who) ? undefined : 403;
        if (refusal) t.equal(response.status, refusal, `${route} refuses ${who}`);
        else
          t.ok([200, 400, 404, 422].includes(response.status), `${route} admits ${who} (${response.status})`);
      }
    }
    for (const path of ['/healthz', '/readyz'])
      t.same(await (await fetch(r.url + path)).json(), { ok: true });
    t.equal((await fetch(`${r.url}/v1/nothing`)).status, 401, 'an unknown path tells a stranger nothing');
  });

  await t.test('requests made from the OpenAPI description never get a 500', async (t) => {
    const r = await start(t);
    const digest = await r.file('a', 'one');
    await r.approve('a', digest);
    const { paths } = await r.api.call('GET', '/v1/openapi.json');
    const text = fc.oneof(
      fc.constantFrom(
        'a',
        digest,
        '',
        '0',
        '1',
        '2',
        '-1',
        '1e3',
        '1_1',
        '9'.repeat(15),
        '9'.repeat(30),
        '\0',
        '%',
        '__proto__',
      ),
      fc.constantFrom(
        'any',
        'partial',
        'guard',
        'policy',
        '2099-01-01T00:00:00Z',
        '0000-01-01T00:00:00+23:59',
      ),
      fc.string({ unit: 'grapheme' }),
    );
    const json = fc.oneof(
      fc.jsonValue(),
      fc.record({ name: text, role: fc.constantFrom(...ROLES), expiresInSeconds: fc.double() }),
    );
    const bodies = fc.oneof(
      json.map((value) => JSON.stringify(value)),
      fc.string(),
    );
    const types = fc.constantFrom(
      'application/json',
      'application/json',
      'application/octet-stream',
      'text/plain',
      '/',
    );
    const failures = [];
    let sent = 0;
    for (const [path, methods] of Object.entries(paths).filter(([path]) =>
      /^\/v1\/.*(?<!stream)$/.test(path),
    )) {
      for (const [method, { parameters = [] }] of Object.entries(methods)) {
        const values = fc.record(
          Object.fromEntries(
            parameters.map((one) => [one.name, one.required ? text : fc.option(text, { freq: 2 })]),
          ),
        );
        for (const [chosen, payload, type] of fc.sample(fc.tuple(values, bodies, types), {
          seed: 8,
          numRuns: 40,
        })) {
          const url = path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(chosen[name]));
          const query = Object.fromEntries(
            parameters
              .filter((one) => one.in === 'query' && chosen[one.name] !== null)
              .map(({ name }) => [name, chosen[name]]),
          );
          const headers = { authorization: `Bearer ${r.token}`, 'content-type': type };
          const response = await r.app.inject({
            method,
            url,
            query,
            headers,
            payload: method === 'get' ? undefined : payload,
          });
          sent += 1;
          if (response.statusCode >= 500) failures.push({ method, url, query, payload });
        }
      }
    }
    t.ok(sent > 600);
    t.same(failures, []);
  });

  await t.test('a token expires, and its stream ends', async (t) => {
    const r = await start(t);
    const agent = await r.clientFor('agent', { expiresInSeconds: 3600 });
    const stream = await watching(t, r, 'a', agent);
    t.match(await agent.me(), { name: 'agent', role: 'agent', revokedAt: null });
    r.clock.offset = DAY;
    await t.rejects(agent.me(), { status: 401, message: /has expired/ });
    await until(() => stream.error, 'the stream to end');
  });

  await t.test('tokens are listed and revoked, but never the last admin', async (t) => {
    const r = await start(t);
    const { id } = await r.api.me();
    await t.rejects(r.api.revokeToken(id), { status: 409 });
    await t.rejects(r.api.revokeToken('0'.repeat(16)), { status: 404 });
    await t.rejects(r.api.createToken({ name: 'a\u202eb', role: 'agent' }), { status: 400 });
    const other = await r.clientFor('admin', { name: 'other' });
    const revoked = await other.revokeToken(id);
    t.same(await other.revokeToken(id), revoked, 'twice is once');
    await t.rejects(r.api.me(), { status: 401, message: /was revoked/ });
    t.same((await other.tokens({ search: 'FIRST' })).items, [revoked]);
  });

  await t.test('no token is stored or logged', async (t) => {
    const r = await start(t);
    const { issued } = await r.clientFor('agent');
    const headers = { authorization: `Bearer ${issued.token}`, 'content-type': 'application/json' };
    await fetch(`${r.url}/v1/tokens?token=${issued.token}`, { headers });
    await fetch(`${r.url}/${issued.token}`, { headers });
    await r.api.submit({ secret: issued.token }).catch(() => {});
    const rows = await r.registry.store.db.selectFrom('tokens').selectAll().execute();
    t.notMatch(JSON.stringify([rows, r.logs, await r.api.tokens()]), /tvt_|PRIVATE KEY/);
    t.match(
      r.logs.map((line) => JSON.parse(line)).find(({ status }) => status === 403),
      { route: '/v1/tokens', tokenId: issued.id },
    );
  });
}
