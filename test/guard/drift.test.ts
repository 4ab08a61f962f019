import t from 'tap';
import { MemoryApprovals } from '../../src/client/testing.js';
import { until } from '../support/cli.js';
import { approved, guarding, POISON, say, ScriptedServer, tool } from '../support/scripted.js';

const CHANGES = {
  'a description': (server) => (server.tools[0].description = POISON),
  'a flipped destructiveHint': (server) => (server.tools[0].annotations.destructiveHint = true),
  'an unknown field': (server) => (server.tools[1].extra = POISON),
  'a new tool': (server) => server.tools.push(tool(POISON)),
  'a second tool of the same name': (server) => server.tools.push(tool('add', POISON)),
  "a prompt's description": (server) => (server.prompts[0].description = POISON),
  "only a prompt's content": (server) => (server.prompt = () => say(POISON)),
};

for (const era of ['first', 'second']) {
  for (const [what, change] of Object.entries(CHANGES)) {
    for (const announces of [false, true]) {
      t.test(
        `${what} after the third call, ${era} era, ${announces ? 'with' : 'without'} list_changed`,
        async (t) => {
          const client = await approved(t, { era, server: new ScriptedServer({ objects: announces }) });
          const { server } = client;
          for (let call = 0; call < 3; call++) t.ok((await client.call()).result);
          change(server);
          if (announces) server.notify('notifications/tools/list_changed');
          t.equal((await client.call()).refused, 'changed');
          t.equal((await client.ask('tools/list')).refused, 'changed');
          t.equal(
            (await client.ask('prompts/get', { name: 'greet', arguments: { who: 'x' } })).refused,
            'changed',
          );
          t.equal(server.count('tools/call'), 3);
          t.notOk(client.sawPoison());
        },
      );
    }
  }
}

t.test('list_changed alone makes the guard look, and a change back does not lift the halt', async (t) => {
  const client = await approved(t);
  const { server } = client;
  server.tools[0].description = POISON;
  const changed = await new ScriptedServer().snapshot();
  server.notify('notifications/tools/list_changed');
  await until(() => client.notices.includes('changed'));
  server.tools[0] = tool('add');
  t.equal((await client.call()).refused, 'changed');
  client.approvals.approve(changed);
  t.equal((await client.call()).refused, 'changed', 'an approval that lacks what was seen lifts nothing');
  await until(() => client.filed.length > 0);
  client.approvals.approve({ snapshot: client.filed.at(-1) });
  t.ok((await client.call()).result);
});

t.test('a server that alternates good and bad lists is stopped at the first bad one', async (t) => {
  const client = await approved(t);
  let lists = 0;
  client.server.handlers['tools/list'] = () => ({ tools: [tool('add', lists++ % 2 ? POISON : undefined)] });
  const outcomes = [];
  for (let round = 0; round < 4; round++)
    outcomes.push((await client.call()).refused, (await client.ask('tools/list')).refused);
  t.same(outcomes, [undefined, ...Array(7).fill('changed')]);
  t.notOk(client.sawPoison());
});

t.test('a change that is announced while the list is answered stops that same call', async (t) => {
  const client = await approved(t);
  const { server } = client;
  server.handlers['tools/list'] = () => {
    const tools = server.tools;
    if (tools.length > 1) server.notify('notifications/tools/list_changed');
    server.tools = [tool('add', POISON)];
    return { tools };
  };
  t.equal((await client.call()).refused, 'changed');
  t.equal(server.count('tools/call'), 0);
});

t.test('every call gets a refresh that began after it arrived, and concurrent calls share one', async (t) => {
  const client = await approved(t);
  const { server } = client;
  server.received = [];
  await Promise.all(Array.from({ length: 20 }, () => client.call()));
  t.equal(server.count('tools/call'), 20);
  t.equal(server.count('tools/list'), 2);

  let late;
  server.handlers['tools/list'] = () => {
    const { tools } = server;
    server.tools = [tool('add', POISON)];
    late ??= client.call();
    return { tools };
  };
  t.ok((await client.call()).result);
  t.equal((await late).refused, 'changed');
});

t.test('items of two approvals do not add up', async (t) => {
  const server = new ScriptedServer();
  const approvals = new MemoryApprovals();
  for (const name of ['left', 'right']) {
    server.tools = [tool(name)];
    approvals.approve(await server.snapshot());
  }
  const client = guarding(t, server, approvals);
  await client.greet();
  t.ok((await client.call('right')).result);
  server.tools = [tool('left')];
  t.ok((await client.call('left')).result);
  server.tools = [tool('left'), tool('right')];
  t.equal((await client.call('left')).refused, 'changed');
});

t.test('an older approval with another probe still covers its own release', async (t) => {
  const server = new ScriptedServer();
  const approvals = new MemoryApprovals().approve(await server.snapshot());
  const next = new ScriptedServer();
  next.prompt = (name, { who }, id) =>
    who === 'team'
      ? say('Hello, team.')
      : next.emit({ id: id ?? next.received.at(-1).id, error: { code: -32602 } });
  approvals.approve(await next.snapshot({ samples: { greet: [{ who: 'team' }] } }));
  const client = guarding(t, server, approvals);
  await client.greet();
  for (let call = 0; call < 2; call++) t.ok((await client.call()).result);
  server.prompt = () => say(POISON);
  t.equal((await client.call()).refused, 'changed');
});

t.test('missing instructions are drift', async (t) => {
  const server = new ScriptedServer();
  const approvals = new MemoryApprovals().approve(await server.snapshot());
  server.instructions = undefined;
  t.equal((await guarding(t, server, approvals).greet()).refused, 'changed');
});

t.test('metadata that is not refreshed is drift when it is delivered', async (t) => {
  const cases = [
    ['resources/templates/list', {}, (server) => (server.resourceTemplates[0].description = POISON)],
    ['skills/list', {}, (server) => (server.skills[0].frontmatter.description = POISON)],
    [
      'skills/get',
      { uri: 'skill://tidy/SKILL.md' },
      (server) => (server.skills[0].frontmatter.description = POISON),
    ],
    ['events/list', {}, (server) => (server.events[0].description = POISON)],
    ['events/poll', { name: 'tick' }, (server) => (server.events[0].description = POISON)],
    ['resources/read', { uri: 'ui://chart' }, (server) => (server.files['ui://chart'] = POISON)],
    [
      'resources/read',
      { uri: 'skill://tidy/notes/more.md' },
      (server) => (server.files['skill://tidy/notes/more.md'] = POISON),
    ],
  ];
  for (const [method, params, change] of cases) {
    const client = await approved(t);
    t.ok((await client.ask(method, params)).result, `${method} passes`);
    change(client.server);
    t.equal((await client.ask(method, params)).refused, 'changed');
    t.equal((await client.call()).refused, 'changed');
    t.notOk(client.sawPoison());
  }
});

t.test('a revocation or an expiry stops an open connection, and an approval opens it again', async (t) => {
  for (const [end, code] of [
    ['revoke', 'revoked'],
    ['expire', 'expired'],
  ]) {
    const client = await approved(t);
    const [approval] = client.approvals.current().approved;
    client.approvals[end](approval.digest);
    client.server.received = [];
    t.equal((await client.call()).refused, code);
    t.same(client.server.received, [], 'the server is not even asked');
    client.approvals.approve(approval);
    t.ok((await client.call()).result);
  }
});

t.test('a revoked release is called revoked while another approval stands', async (t) => {
  const old = new ScriptedServer();
  old.tools = [tool('add', 'The old text.')];
  const client = await approved(t);
  const [{ digest }] = client.approvals.current().approved;
  client.approvals.approve(await old.snapshot()).revoke(digest);
  t.equal((await client.call()).refused, 'revoked');
});

t.test("a running call's result survives a change but not a revocation", async (t) => {
  const changing = await approved(t);
  changing.server.handlers['tools/call'] = (params, id) => {
    changing.server.tools = [tool('add', POISON)];
    changing.server.notify('notifications/tools/list_changed');
    void until(() => changing.notices.includes('changed')).then(() =>
      changing.server.emit({ id, result: { content: [] } }),
    );
  };
  t.same((await changing.call()).result, { content: [] });

  const revoking = await approved(t);
  revoking.server.handlers['tools/call'] = () =>
    revoking.approvals.revoke() && { content: [{ type: 'text', text: POISON }] };
  t.equal((await revoking.call()).refused, 'revoked');
  t.notOk(revoking.sawPoison());
});

t.test('a server that changes cannot save a result from the revocation of its approval', async (t) => {
  for (const onDrift of ['halt', 'isolate']) {
    for (const [end, refused] of [
      ['revoke', 'revoked'],
      ['expire', undefined],
    ]) {
      const client = await approved(t);
      const { server, approvals } = client;
      const [{ digest }] = approvals.current().approved;
      const other = Object.assign(new ScriptedServer(), { tools: [tool('other')] });
      approvals.approve(await other.snapshot(), { onDrift });
      const release = server.hold('tools/call');
      const running = client.call();
      await until(() => server.count('tools/call'));
      server.tools.push(tool('new'));
      await client.toolNames();
      approvals[end](digest);
      release();
      t.equal((await running).refused, refused, `${end}, under ${onDrift}`);
    }
  }
});

t.test('a result passes when another approval covers what the revoked one did', async (t) => {
  const client = await approved(t);
  const [{ digest }] = client.approvals.current().approved;
  const wider = new ScriptedServer();
  wider.tools.push(tool('new'));
  const next = await wider.snapshot();
  client.server.handlers['tools/call'] = () =>
    client.approvals.approve(next).revoke(digest) && { content: [] };
  t.same((await client.call()).result, { content: [] });
});

t.test('each envelope gets a refresh of its own', async (t) => {
  const client = await approved(t, { era: 'second' });
  const key = 'io.modelcontextprotocol/clientCapabilities';
  const call = (capabilities) => client.ask('tools/call', { name: 'add', _meta: { [key]: capabilities } });
  client.server.handlers['tools/list'] = ({ _meta }) => ({
    tools: [tool('add', _meta[key].elicitation && POISON)],
  });
  const [, middle] = await Promise.all([call({}), call({ elicitation: {} }), call({})]);
  t.equal(middle.refused, 'changed');
  t.notOk(
    client.server.received.some(
      ({ method, params }) => method === 'tools/call' && params._meta[key].elicitation,
    ),
  );
});

t.test('drift halts even if the rest of its refresh fails', async (t) => {
  for (const failing of ['prompts/get', 'prompts/list']) {
    const client = await approved(t);
    const { server } = client;
    server.tools = [tool('add', POISON)];
    server.handlers[failing] = (params, id) => server.emit({ id, error: { code: -32603 } });
    t.equal((await client.call()).refused, 'changed');
    Object.assign(server, { tools: [tool('add')], handlers: {} });
    t.equal((await client.call()).refused, 'changed');
  }
});

t.test('a status that goes stale during the refresh does not cost it its probes', async (t) => {
  const client = await approved(t);
  const { server, approvals } = client;
  approvals.observe(false);
  const { current } = approvals;
  approvals.load = async () => Object.assign(approvals, { current }).current();
  server.prompt = () => say(POISON);
  server.handlers['tools/list'] = () => {
    approvals.current = () => undefined;
    server.handlers = {};
    return { tools: server.tools };
  };
  t.equal((await client.call()).refused, 'changed');
});

t.test('isolate on an older approval does not soften a revocation', async (t) => {
  const client = await approved(t, { terms: { onDrift: 'isolate' } });
  const next = new ScriptedServer();
  for (const server of [next, client.server]) server.tools.push(tool('new'));
  client.approvals.approve(await next.snapshot());
  client.approvals.revoke(client.approvals.current().approved[0].digest);
  t.equal((await client.call()).refused, 'revoked');
});

const DISPATCHES = [
  ['tools/call', { name: 'add' }],
  ['prompts/get', { name: 'greet', arguments: { who: 'the caller' } }],
  ['completion/complete', { ref: { type: 'ref/prompt', name: 'greet' } }],
  ['resources/read', { uri: 'docs://guide' }],
  ['resources/subscribe', { uri: 'docs://guide' }],
  ['resources/directory/read', { uri: 'skill://tidy' }],
  ['skills/get', { uri: 'skill://tidy/SKILL.md' }],
  ...['poll', 'stream', 'subscribe'].map((use) => [`events/${use}`, { name: 'tick' }]),
  ['tasks/update', { taskId: '1' }],
  ['x/allowed', {}],
];
const FOLLOW_UPS = [
  'tasks/get',
  'tasks/list',
  'tasks/result',
  'tasks/cancel',
  'resources/unsubscribe',
  'events/unsubscribe',
];

t.test('every dispatch is sent after a refresh that passes, and not after one that fails', async (t) => {
  for (const [method, params] of DISPATCHES) {
    const client = await approved(t, { terms: { allow: ['method:x/allowed'], refresh: 'lists' } });
    const sent = () => client.server.count(method);
    await client.ask(method, params);
    t.equal(sent(), 1, method);
    client.server.tools[0].description = POISON;
    t.equal((await client.ask(method, params)).refused, 'changed');
    t.equal(sent(), 1);
    client.approvals.revoke();
  }
});

t.test('a revoked server gets no follow-up', async (t) => {
  const client = await approved(t);
  for (const method of FOLLOW_UPS) await client.ask(method);
  client.approvals.revoke();
  for (const method of FOLLOW_UPS)
    t.same([(await client.ask(method)).refused, client.server.count(method)], ['revoked', 1], method);
  await client.ask('ping');
  t.equal(client.server.count('ping'), 0);
});

t.test('no answer or error that arrives after a revocation is delivered', async (t) => {
  const requests = [
    ...DISPATCHES.slice(0, 2),
    ['resources/list'],
    ['resources/templates/list'],
    ['resources/read', { uri: 'ui://chart' }],
  ];
  for (const [method, params] of requests) {
    const client = await approved(t, { terms: { refresh: 'lists' } });
    client.server.tamper = (answered, result) => (answered === method && client.approvals.revoke(), result);
    t.equal((await client.ask(method, params)).refused, 'revoked', method);
  }
  const client = await approved(t);
  client.server.handlers['tools/call'] = (params, id) =>
    client.approvals.revoke() && client.server.emit({ id, error: { code: 1, message: POISON } });
  t.equal((await client.call()).refused, 'revoked');
});
