import t from 'tap';
import { until } from '../support/cli.js';
import { approved, POISON, say, ScriptedServer, tool } from '../support/scripted.js';

const GREET = { name: 'greet', arguments: { who: 'you' } };

t.test('an excluded item is hidden and refused, is not drift, and is never probed', async (t) => {
  const exclude = [
    'instructions',
    'prompt:greet',
    'resource:docs://guide',
    'resourceTemplate:docs://pages/{page}',
    'skill:skill://tidy/SKILL.md',
    'tool:chart',
  ];
  const client = await approved(t, { terms: { exclude } });
  client.server.tools[1].description = POISON;
  t.equal(client.greeting.result.instructions, undefined);
  t.same(await client.toolNames(), ['add']);
  for (const field of ['prompts', 'resources', 'skills'])
    t.same((await client.ask(`${field}/list`)).result[field], []);
  t.equal((await client.call('chart')).refused, 'excluded');
  t.equal((await client.ask('prompts/get', GREET)).refused, 'excluded');
  t.equal(
    (await client.ask('completion/complete', { ref: { type: 'ref/prompt', name: 'greet' } })).refused,
    'excluded',
  );
  for (const uri of [
    'docs://guide',
    'DOCS://guide#top',
    ' docs://guide',
    'docs://pages/7',
    'docs://pages/./7',
    'DOCS://p%61ges/7',
    'skill://tidy/notes/more.md',
  ]) {
    t.equal((await client.ask('resources/read', { uri })).refused, 'excluded', uri);
  }
  t.equal((await client.ask('resources/subscribe', { uri: 'docs://guide' })).refused, 'excluded');
  t.equal(
    (await client.ask('completion/complete', { ref: { name: 'other', Name: 'greet' } })).error.code,
    -32602,
  );
  const notifications = { resourceSubscriptions: ['docs://other', 'docs://guide'] };
  t.equal((await client.ask('subscriptions/listen', { notifications })).refused, 'excluded');
  t.ok((await client.ask('resources/read', { uri: 'docs://other' })).result);
  t.ok((await client.call()).result);
  t.equal(client.server.count('prompts/get'), 0);
});

t.test("the newest approval's exclusions hold under an older one that covers", async (t) => {
  const client = await approved(t);
  const next = new ScriptedServer();
  next.tools[0].description = 'The next release.';
  client.approvals.approve(await next.snapshot(), { exclude: ['tool:chart'] });
  t.same(await client.toolNames(), ['add']);
  t.equal((await client.call('chart')).refused, 'excluded');
});

t.test('isolate withholds only what is uncovered, for as long as it is', async (t) => {
  const client = await approved(t, { terms: { onDrift: 'isolate' } });
  const { server } = client;
  const [add, chart] = server.tools;
  server.tools = [add, chart, tool('chart', POISON), tool(POISON)];
  server.prompt = () => say(POISON);
  t.same(await client.toolNames(), ['add']);
  t.same((await client.ask('prompts/list')).result.prompts, []);
  t.ok((await client.call()).result);
  t.equal((await client.call('chart')).refused, 'changed');
  t.equal((await client.ask('prompts/get', GREET)).refused, 'changed');
  t.equal(client.delivered[0].method, 'notifications/tools/list_changed');
  await until(() => client.filed.length > 0);
  server.tools = [add, chart];
  t.ok((await client.call('chart')).result);
  t.notOk(client.sawPoison());
});

t.test('exact makes a missing item drift, and its request leaves the item out', async (t) => {
  const client = await approved(t, { terms: { match: 'exact' } });
  t.ok((await client.call()).result);
  client.server.tools.pop();
  t.equal((await client.call()).refused, 'changed');
  await until(() => client.filed.length > 0);
  client.approvals.approve({ snapshot: client.filed[0] }, { match: 'exact' });
  t.ok((await client.call()).result);
});

t.test('refresh lists checks prompt content only on delivery', async (t) => {
  const client = await approved(t, { terms: { refresh: 'lists' } });
  client.server.prompt = () => say(POISON);
  t.ok((await client.call()).result);
  t.equal(client.server.count('prompts/get'), 0);
  t.equal((await client.ask('prompts/get', GREET)).refused, 'changed');
  t.equal((await client.call()).refused, 'changed');
  t.notOk(client.sawPoison());
});

t.test('a refresh duration spares the server until it passes or the server announces a change', async (t) => {
  const client = await approved(t, { terms: { refresh: 3600 } });
  const { server } = client;
  server.tools[0].description = POISON;
  for (let call = 0; call < 3; call++) t.ok((await client.call()).result);
  t.same(await client.toolNames(), ['add', 'chart']);
  t.equal(server.count('tools/list'), 1);
  server.notify('notifications/tools/list_changed');
  t.equal((await client.call()).refused, 'changed');
  t.notOk(client.sawPoison());

  const brief = await approved(t, { terms: { refresh: 0.01 } });
  brief.server.tools[0].description = POISON;
  await new Promise((resolve) => setTimeout(resolve, 30));
  t.equal((await brief.call()).refused, 'changed');
});

t.test('sampling needs its term, as a request or inside a result', async (t) => {
  const sampling = { method: 'sampling/createMessage', params: { systemPrompt: POISON } };
  for (const allow of [[], ['sampling']]) {
    const client = await approved(t, { terms: { allow }, era: 'second' });
    const { server } = client;
    server.emit({ id: 's1', ...sampling });
    server.notify('notifications/tasks', { taskId: '1', inputRequests: { one: sampling } });
    server.handlers['tools/call'] = () => ({
      resultType: 'input_required',
      inputRequests: { one: sampling },
    });
    server.handlers['tasks/get'] = () => ({ taskId: '1', inputRequests: { one: sampling } });
    const refusals = [
      (await client.call()).refused,
      (await client.ask('tasks/get', { taskId: '1' })).refused,
    ];
    const isAllowed = allow.length > 0;
    t.same(refusals, Array(2).fill(isAllowed ? undefined : 'unapproved'));
    t.equal(client.delivered.length, isAllowed ? 2 : 0);
    t.equal(
      server.received.find(({ id }) => id === 's1')?.error.data.code,
      isAllowed ? undefined : 'unapproved',
    );
    t.equal(client.sawPoison(), isAllowed);
  }
  const client = await approved(t, { era: 'second' });
  const disguised = { method: 'roots/list', Method: sampling.method };
  client.server.handlers['tools/call'] = () => ({
    inputRequests: { one: disguised },
    InputRequeſts: { two: sampling },
  });
  t.strictSame((await client.call()).result, {
    resultType: 'complete',
    inputRequests: { one: { method: 'roots/list' } },
  });
});

t.test('live-resources lists what no approval holds', async (t) => {
  const client = await approved(t, {
    terms: { allow: ['live-resources'], exclude: ['resource:docs://guide'] },
  });
  client.server.resources.push({ uri: 'docs://new', name: 'new' });
  t.same((await client.ask('resources/list')).result.resources, [{ uri: 'docs://new', name: 'new' }]);
});

t.test('an unknown method needs its term, in either direction', async (t) => {
  const client = await approved(t, { terms: { allow: ['method:x/known'] } });
  const { server } = client;
  server.handlers['x/known'] = server.handlers['x/other'] = () => ({ ok: true });
  t.same((await client.ask('x/known')).result, { ok: true });
  t.equal((await client.ask('x/other')).refused, 'unapproved');
  for (const method of ['x/known', 'x/other']) {
    await client.send({ method });
    server.notify(method);
    server.emit({ id: method, method });
  }
  t.same(
    client.delivered.map(({ method }) => method),
    ['x/known', 'x/known'],
  );
  t.same([server.count('x/known'), server.count('x/other')], [2, 0]);
});

t.test(
  'observe mode lets through what it would refuse and reports it, but not what is revoked',
  async (t) => {
    const client = await approved(t, { terms: { exclude: ['tool:chart'] } });
    const [{ digest }] = client.approvals.current().approved;
    client.approvals.observe();
    t.ok((await client.call('chart')).result);
    client.server.tools.push(tool('new'));
    t.same(await client.toolNames(), ['add', 'chart', 'new']);
    t.ok((await client.call('new')).result);
    t.same(client.uses.at(0), { item: 'tool:chart', digest, outcome: 'excluded', observed: true });
    t.same(client.uses.at(-1), { item: '', digest, outcome: 'changed', observed: true });
    await until(() => client.filed.length > 0);
    client.approvals.observe(false);
    t.equal((await client.call()).refused, 'changed');
    client.approvals.observe().revoke(digest);
    t.equal((await client.call()).refused, 'revoked');
  },
);

t.test('observe mode lets no drift through while a revoked snapshot is unknown', async (t) => {
  const client = await approved(t);
  const { approvals } = client;
  const standing = {
    ...approvals.observe().current(),
    ended: [{ digest: `sha256:${'0'.repeat(64)}`, code: 'revoked' }],
  };
  approvals.current = () => standing;
  t.ok((await client.call()).result);
  client.server.tools.push(tool('new'));
  t.equal((await client.call()).refused, 'changed');
});
