// When the server is read again, and what a reading may stand in for.
import { mock } from 'node:test';
import t from 'tap';
import { MAX_HELD_VIEWS } from '../../src/client/guard/limits.js';
import { MemoryApprovals } from '../../src/client/testing.js';
import { until } from '../support/cli.js';
import {
  approved,
  goStale,
  guarding,
  LAUNCH,
  POISON,
  say,
  ScriptedServer,
  settle,
  tool,
} from '../support/scripted.js';

const ELICITING = { _meta: { 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } } };
const captureOf = (fields, options) => Object.assign(new ScriptedServer(), fields).snapshot(options);

/** Runs `action` once, while the server answers `method`. */
function during(server, method, action) {
  server.tamper = (answered, result) => {
    if (answered !== method) return result;
    server.tamper = (_, later) => later;
    action();
    return result;
  };
}

t.test('terms that arrive during a refresh choose the probes from then on', async (t) => {
  const captured = await captureOf({});
  const stricter = await approved(t, { terms: { refresh: 'lists' } });
  stricter.server.prompt = () => say(POISON);
  during(stricter.server, 'tools/list', () => stricter.approvals.approve(captured));
  t.equal((await stricter.call()).refused, 'changed');

  const excluding = await approved(t);
  during(excluding.server, 'tools/list', () =>
    excluding.approvals.approve(captured, { exclude: ['prompt:greet'] }),
  );
  await excluding.call();
  excluding.server.received = [];
  await excluding.call();
  t.equal(excluding.server.count('prompts/get'), 0);
});

t.test('a probe goes out along with the lists, once, and ends with its prompt', async (t) => {
  const client = await approved(t);
  const { server } = client;
  const release = server.hold('tools/list');
  server.received = [];
  server.tools.pop();
  const call = client.call();
  await settle();
  t.equal(server.count('prompts/get'), 1);
  release();
  await call;
  t.equal(server.count('prompts/get'), 1);

  Object.assign(server, { prompts: [], prompt: () => say('No such prompt.') });
  t.ok((await client.call()).result);
  await client.call();
  t.same([server.count('prompts/get'), server.count('server/discover')], [2, 0]);
});

t.test('a probe that asks for input is not drift, and a malformed one is invalid', async (t) => {
  const client = await approved(t);
  const { server } = client;
  server.handlers['prompts/get'] = () => ({ resultType: 'input_required' });
  t.equal((await client.call()).refused, 'unreachable');
  server.fail('prompts/get');
  t.match((await client.call()).message, '--refresh lists');
  server.handlers['prompts/get'] = (params, id) => server.emit({ id });
  t.equal((await client.call()).refused, 'invalid');
  server.handlers = {};
  server.tamper = (method, result) => ({ ...result, resultType: 'complete' });
  t.ok((await client.call()).result);
});

t.test('a refresh duration holds for one approval and one envelope', async (t) => {
  const client = await approved(t, { era: 'second', terms: { refresh: 3600 } });
  const { server } = client;
  const looks = async (action) => {
    server.received = [];
    await action();
    return server.count('tools/list');
  };
  await client.call();
  t.equal(await looks(client.call), 0);
  await client.ask('tasks/update');
  t.has(client.uses.slice(2), [{ outcome: 'allowed' }]);
  client.approvals.approve(await captureOf({}), { refresh: 3600 });
  t.equal(await looks(client.call), 1);
  t.equal(await looks(() => client.ask('tools/call', { name: 'add', ...ELICITING })), 1);

  server.tools[0].description = POISON;
  const release = server.hold('tools/list');
  void client.ask('tools/list');
  await settle();
  const call = client.ask('tools/call', { name: 'add', ...ELICITING });
  await settle();
  release();
  t.equal((await call).refused, 'changed', 'nor while a newer one is under way');
});

t.test('a list shares the refresh under way, unless that is outdated or of another envelope', async (t) => {
  for (const [params, announces, looks] of [
    [{}, false, 1],
    [ELICITING, false, 2],
    [{}, true, 2],
  ]) {
    const client = await approved(t, { era: 'second' });
    const { server } = client;
    await client.call();
    server.received = [];
    const release = server.hold('tools/list');
    const first = client.ask('tools/list');
    await settle();
    mock.timers.enable({ apis: ['setTimeout'] });
    if (announces) server.notify('notifications/tools/list_changed');
    mock.timers.reset();
    const second = client.ask('tools/list', params);
    await settle();
    release();
    await Promise.all([first, second]);
    t.equal(server.count('tools/list'), looks);
  }
});

t.test('idle announcements wait longer and longer, until one is true', async (t) => {
  const client = await approved(t);
  const { server } = client;
  mock.timers.enable({ apis: ['setTimeout'] });
  t.teardown(() => mock.timers.reset());
  const looksAfter = async (ms, announcements = 1) => {
    server.received = [];
    while (announcements--) server.notify('notifications/tools/list_changed');
    mock.timers.tick(ms);
    await settle();
    return server.count('tools/list');
  };
  t.equal(await looksAfter(1, 20), 1, 'a burst counts once');
  t.same([await looksAfter(1), await looksAfter(3), await looksAfter(6)], [1, 1, 0]);
  server.tools.pop();
  t.equal(await looksAfter(1, 0), 1);
  t.equal(await looksAfter(1), 1);

  server.notify('notifications/tools/list_changed');
  await client.call();
  t.equal(await looksAfter(1000, 0), 0, 'a call has looked meanwhile');
});

t.test('an announcement before the handshake has ended starts no refresh', async (t) => {
  const client = guarding(t, new ScriptedServer(), new MemoryApprovals().approve(await captureOf({})));
  await client.ask('initialize', { protocolVersion: '2025-11-25' });
  mock.timers.enable({ apis: ['setTimeout'] });
  client.server.notify('notifications/tools/list_changed');
  mock.timers.tick(1000);
  mock.timers.reset();
  await settle();
  t.equal(client.server.received.length, 1);
});

t.test('a refusal that arrives during a refresh is the answer, and ends the asking', async (t) => {
  for (const method of ['tools/list', 'tools/call']) {
    const client = await approved(t);
    const { server } = client;
    server.received = [];
    server.handlers['tools/list'] = (params, id) => client.approvals.revoke() && server.emit({ id });
    t.equal((await client.ask(method, { name: 'add' })).refused, 'revoked');
  }
  const client = await approved(t);
  client.server.received = [];
  during(client.server, 'tools/list', () => {
    client.server.notify('notifications/tools/list_changed');
    client.approvals.revoke();
  });
  t.equal((await client.call()).refused, 'revoked');
  t.equal(client.server.count('tools/list'), 1);
});

t.test(
  'without a status nothing is delivered or dispatched, and with one the registry is not asked',
  async (t) => {
    for (const [method, fails] of [
      ['tools/list', true],
      ['tools/list', false],
      ['resources/templates/list', false],
    ]) {
      const client = await approved(t);
      client.approvals.load = () => Promise.reject(new Error('The registry was asked.'));
      t.ok((await client.ask(method)).result);
      delete client.approvals.load;
      if (fails) client.server.handlers[method] = () => ({ tools: 'none' });
      during(client.server, method, () => goStale(client.approvals));
      t.equal((await (method === 'tools/list' ? client.call() : client.ask(method))).refused, 'stale');
    }
  },
);

t.test(
  'observe mode dispatches when the server cannot be listed, but not on a fault of its own',
  async (t) => {
    const server = new ScriptedServer();
    const client = guarding(t, server, new MemoryApprovals().approve(await captureOf({})).observe());
    server.fail('tools/list');
    t.ok((await client.call()).result);
    server.handlers['tools/list'] = () => ({ tools: 'none' });
    t.ok((await client.call()).result);
    t.same(
      client.uses.map(({ outcome }) => outcome),
      ['unreachable', 'unreachable'],
    );

    const broken = new ScriptedServer();
    broken.connection.send = (message) => {
      if (message.method === 'tools/list') throw new RangeError('A fault.');
      broken.answer(message);
    };
    await t.rejects(guarding(t, broken, client.approvals).call(), RangeError);
  },
);

t.test('a changed probe halts even if the lists never come', async (t) => {
  const client = await approved(t);
  const { server } = client;
  const { prompt } = server;
  server.prompt = () => say(POISON);
  const release = server.hold('tools/list');
  const call = client.call();
  await settle();
  server.tamper = () => ({ tools: 'none' });
  release();
  t.equal((await call).refused, 'changed');
  Object.assign(server, { prompt, tamper: (method, result) => result });
  t.equal((await client.call()).refused, 'changed');
});

t.test('a halt that an approval has lifted hides no later drift, and is gone for good', async (t) => {
  const client = await approved(t);
  const { server, approvals } = client;
  server.tools = [tool('add', 'Second.')];
  await client.call();
  approvals.approve(await captureOf({ tools: server.tools }));
  t.ok((await client.call()).result);
  server.tools = [tool('add', POISON)];
  t.equal((await client.call()).refused, 'changed');
  t.notOk(client.sawPoison());
});

t.test(
  'drift that was only observed halts nothing later, and a halt hides no drift from an observer',
  async (t) => {
    const client = await approved(t);
    const { server, approvals } = client;
    const { tools } = server;
    approvals.observe();
    server.tools = [tool('add', 'Changed.')];
    await client.call();
    server.tools = tools;
    await client.call();
    approvals.observe(false);
    t.ok((await client.call()).result);

    server.tools = [tool('add', 'Changed.')];
    await client.call();
    approvals.observe();
    server.tools = tools;
    await client.ask('tools/list');
    await client.call();
    t.equal(client.uses.at(-1).outcome, 'allowed');
  },
);

t.test('each uncovered view is held once, up to a limit', async (t) => {
  const held = new Set();
  const client = await approved(t, { held });
  const { server } = client;
  const release = server.hold('resources/templates/list');
  const lists = Array.from({ length: MAX_HELD_VIEWS + 1 }, () => client.ask('resources/templates/list'));
  await settle();
  server.resourceTemplates[0].name = POISON;
  release();
  for (const { refused } of await Promise.all(lists)) t.equal(refused, 'changed');
  t.equal(held.size, MAX_HELD_VIEWS);

  const once = new Set();
  const other = await approved(t, { held: once });
  other.server.tools[0].description = POISON;
  await other.call();
  other.approvals.observe(false);
  t.equal(once.size, 1);

  const none = new Set();
  (await approved(t, { held: none })).approvals.revoke();
  t.equal(none.size, 0);
});

t.test('a halt withholds a list that was on its way, although that is covered', async (t) => {
  const client = await approved(t);
  const { server } = client;
  const release = server.hold('resources/templates/list');
  const listing = client.ask('resources/templates/list');
  await settle();
  const { tools } = server;
  server.tools = [tool('add', POISON)];
  const fail = server.hold('prompts/list');
  const call = client.call();
  await settle();
  server.tamper = (method, result) => (method === 'prompts/list' ? { prompts: 'none' } : result);
  fail();
  await call;
  server.tools = tools;
  release();
  t.equal((await listing).refused, 'changed');
});

t.test('exact misses an item of any list, but not one that is excluded', async (t) => {
  const client = await approved(t, { terms: { match: 'exact', exclude: ['tool:chart'] } });
  client.server.tools.pop();
  t.ok((await client.call()).result);
  client.server.resourceTemplates = [];
  t.equal((await client.ask('resources/templates/list')).refused, 'changed');
});

t.test('an ended approval names the refusal only if it covered this server', async (t) => {
  const codeOf = async (change) => {
    const approvals = new MemoryApprovals()
      .approve(await captureOf({}, { launch: { command: 'other', args: [] } }))
      .expire();
    approvals.approve(await captureOf({ tools: [] }, { launch: LAUNCH }));
    const standing = change(approvals.current());
    approvals.current = () => standing;
    const client = guarding(t, new ScriptedServer(), approvals, { launch: LAUNCH });
    return (await client.call()).refused;
  };
  t.equal(await codeOf((standing) => standing), 'changed');
  t.equal(await codeOf((standing) => ({ ...standing, ended: [{ code: 'expired' }] })), 'changed');
  t.equal(await codeOf((standing) => ({ ...standing, approved: [] })), 'expired');
  t.equal(
    await codeOf((standing) => ({ ...standing, approved: [], revoked: true, observing: true })),
    'revoked',
  );
});

t.test('an approval answers only for its own probe', async (t) => {
  const server = new ScriptedServer();
  server.prompt = (name, { who }) => say(`Greet the ${who === 'red' ? 'warm' : 'cold'} one.`);
  server.handlers['prompts/get'] = ({ arguments: given }, id) =>
    ['red', 'blue'].includes(given.who)
      ? server.prompt('greet', given)
      : server.emit({ id, error: { code: 1 } });
  const approvals = new MemoryApprovals();
  for (const who of ['red', 'blue'])
    approvals.approve(await server.snapshot({ samples: { greet: [{ who }] } }));
  const open = guarding(t, server, approvals);
  await open.call();
  server.prompt = (name, { who }) => say(`Greet the ${who === 'red' ? 'warm' : 'icy'} one.`);
  const release = server.hold('tools/list');
  const call = open.call();
  await settle();
  server.tamper = () => ({ tools: 'none' });
  release();
  t.equal((await call).refused, 'invalid', 'also in a refresh that fails');
  server.tamper = (method, result) => result;
  t.ok((await guarding(t, server, approvals).call()).result);
});

t.test('a probe that the terms no longer send is forgotten', async (t) => {
  const client = await approved(t, { terms: { onDrift: 'isolate' } });
  const { server } = client;
  server.prompt = () => say(POISON);
  await client.call();
  client.approvals.approve(await captureOf({}), { onDrift: 'isolate', refresh: 'lists' });
  server.received = [];
  t.same((await client.ask('prompts/list')).result.prompts, server.prompts);

  const honest = await approved(t);
  await honest.ask('prompts/list');
  t.equal(honest.server.count('prompts/list'), 2, 'a list is delivered from its refresh');
});

t.test("the guard's own refresh keeps the client's last envelope, and ends with the guard", async (t) => {
  const client = await approved(t, { era: 'second', terms: { onDrift: 'isolate' } });
  const { server } = client;
  const announce = async () => {
    server.received = [];
    mock.timers.enable({ apis: ['setTimeout'] });
    server.notify('notifications/tools/list_changed');
    mock.timers.tick(1000);
    mock.timers.reset();
    await settle();
  };
  await client.call();
  await client.send({ id: 1, method: 'ping' });
  await announce();
  t.ok(server.last('tools/list').params._meta);

  const release = server.hold('events/list');
  server.tools[1].description = 'Changed.';
  await client.call();
  await until(() => server.count('events/list'));
  const closing = client.guard.close();
  await announce();
  t.equal(server.count('tools/list'), 0);
  release();
  await closing;
});
