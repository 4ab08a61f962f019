import { mock } from 'node:test';
import t from 'tap';
import { approved, ScriptedServer } from '../support/scripted.js';

const turn = () => new Promise(setImmediate);

t.test('a list that does not end is refused, and is not drift', async (t) => {
  const endless = {
    'one cursor for ever': () => ({ tools: [], nextCursor: 'again' }),
    'no list': () => ({ tools: 'none' }),
    'a tool without a name': () => ({ tools: [{}] }),
  };
  for (const [what, handler] of Object.entries(endless)) {
    const client = await approved(t);
    client.server.handlers['tools/list'] = handler;
    t.equal((await client.call()).refused, 'invalid', what);
    client.server.handlers = {};
    t.ok((await client.call()).result);
  }
});

t.test('nesting 100,000 deep is refused', async (t) => {
  const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  for (const objects of [false, true]) {
    for (const method of ['tools/list', 'prompts/get']) {
      const client = await approved(t, { server: new ScriptedServer({ objects }) });
      client.server.handlers[method] = (params, id) =>
        client.server.emit(`{"id":${id},"result":{"tools":[{"name":"add","x":${deep}}]}}`);
      t.equal((await client.call()).refused, 'invalid');
    }
  }
});

t.test('what canonical JSON cannot hold is never covered', async (t) => {
  for (const value of ['1e999', '"\\ud800"']) {
    const server = new ScriptedServer();
    server.tools = [{ name: 'add', x: null }];
    const client = await approved(t, { server });
    server.handlers['tools/list'] = (params, id) =>
      server.emit(`{"id":${id},"result":{"tools":[{"name":"add","x":${value}}]}}`);
    t.equal((await client.call()).refused, 'changed');
    t.same((await server.snapshot()).snapshot.uncaptured, [{ id: 'tool:add', cause: 'unrepresentable' }]);
  }
});

t.test('a silent server is unreachable at the deadline', async (t) => {
  const client = await approved(t);
  client.server.handlers['tools/list'] = () => undefined;
  mock.timers.enable({ apis: ['setTimeout'] });
  const call = client.call();
  await turn();
  mock.timers.tick(10_000);
  mock.timers.reset();
  t.equal((await call).refused, 'unreachable');
  t.equal(client.server.count('tools/call'), 0);
});

t.test('a server that is busy with a call gets longer', async (t) => {
  const client = await approved(t);
  const { server } = client;
  const backlog = [];
  server.handlers['tools/call'] = (params, id) => void backlog.push({ id, result: { content: [] } });
  const first = client.call();
  while (backlog.length === 0) await turn();
  server.handlers = {
    'tools/list': (params, id) => void backlog.push({ id, result: { tools: server.tools } }),
  };
  mock.timers.enable({ apis: ['setTimeout'] });
  const second = client.call();
  while (backlog.length === 1) await turn();
  mock.timers.tick(10_000);
  mock.timers.reset();
  for (const message of backlog) server.emit(message);
  t.ok((await first).result);
  t.ok((await second).result);
});
