// The one check behind `toolvouch verify`, against a server on loopback.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import t from 'tap';
import { checkTarget } from '../../src/client/check.js';
import { MemoryApprovals } from '../../src/client/testing.js';
import { say, ScriptedServer, tool } from '../support/scripted.js';

async function served(t, fields, { samples = {}, terms = {} } = {}) {
  const server = Object.assign(
    new ScriptedServer(),
    { capabilities: { prompts: {}, resources: {} }, prompts: [] },
    fields,
  );
  server.handlers['prompts/get'] = (params, id) =>
    server.prompt(params.name, params.arguments) || server.emit({ id, error: { code: -32602 } });
  const http = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params = {} } = await json(request);
    server.received.push({ method, params });
    if (id === undefined) return response.writeHead(202).end();
    const result = server.usual()[method]?.(params);
    const answer = result ? { result } : { error: { code: -32602 } };
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
  }).listen(0, '127.0.0.1');
  await once(http, 'listening');
  t.teardown(() => http.close().closeAllConnections());
  const target = { url: `http://127.0.0.1:${http.address().port}/mcp` };
  const approvals = new MemoryApprovals().approve(await server.snapshot({ launch: target, samples }), terms);
  return {
    server,
    approvals,
    target,
    check: (other = target) => checkTarget('scripted', other, approvals, {}),
  };
}

t.test('a new resource passes, and any drift fails even under isolate', async (t) => {
  const { server, check } = await served(t, {}, { terms: { onDrift: 'isolate' } });
  server.resources.push({ uri: 'docs://new', name: 'new' });
  t.equal((await check()).refusal, undefined);
  server.tools.push(tool('new'));
  const { refusal, shown } = await check();
  t.equal(refusal.code, 'changed');
  t.ok(shown.items.some(({ name }) => name === 'new'));
});

t.test(
  'a launch that no approval names is not contacted, and a revocation during the check counts',
  async (t) => {
    const { server, approvals, target, check } = await served(t, {});
    t.equal((await check({ url: `${target.url}/other` })).refusal.code, 'changed');
    t.same(server.received, []);
    const checking = check();
    approvals.revoke();
    t.equal((await checking).refusal.code, 'revoked');
  },
);

t.test(
  'each pinned prompt must answer, and a sample counts only for the approval that signs it',
  async (t) => {
    const prompts = ['first', 'second'].map((name) => ({
      name,
      arguments: [{ name: 'who', required: true }],
    }));
    const prompt = (name, { who }) =>
      ({ first: ['red', 'blue'], second: ['green'] })[name].includes(who) && say(name);
    const samples = { first: [{ who: 'red' }], second: [{ who: 'green' }] };
    const { server, approvals, target, check } = await served(t, { prompts, prompt }, { samples });
    const [{ digest }] = approvals.current().approved;
    approvals.approve(
      await server.snapshot({ launch: target, samples: { ...samples, first: [{ who: 'blue' }] } }),
    );
    server.prompt = (name, given) => (given.who === 'blue' ? say('Changed.') : prompt(name, given));
    t.equal((await check()).approval.digest, digest);
    t.notOk(server.received.some(({ params }) => params.name === 'second' && params.arguments.who === 'red'));
    server.prompt = (name, given) => name === 'first' && prompt(name, given);
    await t.rejects(check(), { code: 'unreachable' });
  },
);

t.test('a server whose one pinned prompt answers passes', async (t) => {
  const { check } = await served(t, { prompts: [{ name: 'only' }] });
  t.equal((await check()).refusal, undefined);
});
