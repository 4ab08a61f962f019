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
