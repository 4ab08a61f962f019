// When a guard files, and what a drift's snapshot takes from the server.
import assert from 'node:assert';
import { mock } from 'node:test';
import t from 'tap';
import { FILING_RETRIES_MS, MAX_REQUESTS_PER_HOUR } from '../../src/client/guard/limits.js';
import { MemoryApprovals } from '../../src/client/testing.js';
import { approved, AS_PROXY, guarding, say, ScriptedServer, settle, tool } from '../support/scripted.js';

const TOKEN = `ghp_${'a1'.repeat(18)}`;
const ISOLATE = { onDrift: 'isolate' };
const serverWith = (fields) => Object.assign(new ScriptedServer(), fields);
const itemOf = ({ items }, name) => items.find((item) => item.name === name);

async function filedAfter(client, fields) {
  Object.assign(client.server, fields);
  await client.call();
  return (await client.nextFiled()) ?? assert.fail('Nothing was filed.');
}

t.test('a token that no approval holds is kept out, wherever it stands', async (t) => {
  for (const fields of [
    { tools: [tool('add', `The key:\n${TOKEN}`)] },
    { tools: [], resourceTemplates: [{ uriTemplate: `docs://{page}?t=${TOKEN}` }] },
    { tools: [tool(TOKEN)] },
  ]) {
    const client = await approved(t);
    t.notMatch(
      JSON.stringify(await filedAfter(client, { ...fields, tools: [...fields.tools, tool('new')] })),
      TOKEN,
    );
  }
  const example = await approved(t, { server: serverWith({ tools: [tool('add', `Such as ${TOKEN}`)] }) });
  t.ok(itemOf(await filedAfter(example, { tools: [tool('add', `Like ${TOKEN}`)] }), 'add'));
});

t.test('a request takes only what changed, and leaves excluded items alone', async (t) => {
  const client = await approved(t, { terms: { exclude: ['tool:chart'] } });
  const [{ snapshot }] = client.approvals.current().approved;
  const filed = await filedAfter(client, { tools: [tool('add'), tool('chart', 'Other.'), tool('new')] });
  t.strictSame({ ...filed, items: filed.items.filter(({ name }) => name !== 'new') }, snapshot);
  t.equal(client.server.count('prompts/get'), 3, 'two refreshes and the survey send the signed probe');
});

t.test('a request keeps the variants of what did not change', async (t) => {
  const [first, second] = await Promise.all(
    ['First.', 'Second.'].map((text) => serverWith({ tools: [tool('add', text)] }).snapshot()),
  );
  const snapshot = { ...first.snapshot, items: [...first.snapshot.items, itemOf(second.snapshot, 'add')] };
  const client = guarding(t, new ScriptedServer(), new MemoryApprovals().approve({ snapshot }));
  const filed = await filedAfter(client, { tools: [tool('add', 'First.'), tool('new')] });
  t.equal(filed.items.filter(({ name }) => name === 'add').length, 2);
});

t.test('the survey finds a changed prompt that no refresh probes, and fetches no new one', async (t) => {
  const prompts = [{ name: 'steady' }, { name: 'changing' }, { name: 'ticking' }];
  const server = serverWith({ prompts, prompt: (name) => say(name) });
  const client = await approved(t, { server, terms: { refresh: 'lists' } });
  let ticks = 0;
  const filed = await filedAfter(client, {
    prompts: [...prompts, { name: 'new' }],
    prompt: (name) => say({ changing: 'Changed.', ticking: `Tick ${ticks++}.` }[name] ?? name),
  });
  t.same(itemOf(filed, 'changing').content.templates, [say('Changed.')]);
  t.same(filed.uncaptured, [
    { id: 'prompt:new', cause: 'unprobed' },
    { id: 'prompt:ticking', cause: 'unstable' },
  ]);
  const fetched = server.received
    .filter(({ method }) => method === 'prompts/get')
    .map(({ params }) => params.name);
  t.same(
    fetched.filter((name) => name === 'steady' || name === 'new'),
    ['steady'],
  );
});

t.test('a time zone is a slot in a request only if the approval has one', async (t) => {
  for (const zone of ['⟦timezone⟧', 'Europe/Oslo']) {
    const { snapshot } = await new ScriptedServer().snapshot();
    itemOf(snapshot, 'add').value.description = `In ${zone}.`;
    const client = guarding(t, new ScriptedServer(), new MemoryApprovals().approve({ snapshot }));
    const filed = await filedAfter(client, { tools: [tool('add', 'Now in Europe/Oslo.')] });
    t.equal(itemOf(filed, 'add').value.description, `Now in ${zone}.`);
  }
});

t.test('a proxy surveys a server that it may start', async (t) => {
  const drifting = await approved(t, AS_PROXY);
  t.ok(itemOf(await filedAfter(drifting, { tools: [tool('new')] }), 'new'));
  const observing = guarding(t, new ScriptedServer(), new MemoryApprovals().observe(), AS_PROXY);
  t.ok(itemOf(await filedAfter(observing, {}), 'add'));
});

t.test('one drift is filed once for each approval that it departs from', async (t) => {
  const terms = { ...ISOLATE, match: 'exact' };
  const client = await approved(t, { terms, secrets: ['a-known-secret'] });
  const { approvals, server } = client;
  const filedAgain = async () => {
    approvals.observe(false);
    await client.filingDone();
    return client.filed.length;
  };
  await filedAfter(client, { tools: [tool('add', 'Changed.'), tool('echo', 'a-known-secret')] });
  t.equal(await filedAgain(), 0);
  t.notOk(itemOf(await filedAfter(client, { prompts: [] }), 'greet'));

  approvals.approve(await serverWith({ resources: [] }).snapshot(), terms);
  t.ok(await client.nextFiled());

  const release = server.hold('events/list');
  server.tools[0].description = 'Changed again.';
  t.match((await client.call()).message, /registry\.test\/$/, 'the last request is not this one');
  await settle();
  approvals.observe(false);
  release();
  await client.nextFiled();
  t.equal(await filedAgain(), 0);
});

t.test('under isolate, an item that is checked only on delivery is filed too', async (t) => {
  const client = await approved(t, { terms: ISOLATE });
  client.server.events[0].description = 'Changed.';
  t.same((await client.ask('events/list')).result.events, []);
  t.equal(itemOf(await client.nextFiled(), 'tick').value.description, 'Changed.');
});

t.test('the hourly limit passes with the hour', async (t) => {
  const client = await approved(t, { terms: ISOLATE });
  let changes = 0;
  const change = () => ({ tools: [tool('add', `Change ${changes++}.`)] });
  await filedAfter(client, change());
  while (changes <= MAX_REQUESTS_PER_HOUR) {
    Object.assign(client.server, change());
    await client.call();
    await client.filingDone();
  }
  t.equal(client.filed.splice(0).length, MAX_REQUESTS_PER_HOUR - 1);
  const later = Date.now() + 3_600_000;
  const now = mock.method(Date, 'now', () => later);
  t.teardown(() => now.mock.restore());
  t.ok(await filedAfter(client, change()));
});

t.test('filing is tried a few more times, unless a newer request has replaced it', async (t) => {
  for (const isReplaced of [false, true]) {
    const client = await approved(t, { terms: ISOLATE });
    await filedAfter(client, { tools: [tool('add', 'First.')] });
    let tries = 0;
    client.file = async (bytes) => {
      if (!Buffer.from(bytes).includes('Second.')) return;
      tries++;
      throw new Error('The registry is down.');
    };
    mock.timers.enable({ apis: ['setTimeout'] });
    for (const text of isReplaced ? ['Second.', 'Third.'] : ['Second.']) {
      client.server.tools = [tool('add', text)];
      await client.call();
      await client.filingDone();
    }
    for (const pause of [...FILING_RETRIES_MS, 3_600_000]) {
      mock.timers.tick(pause);
      await settle();
    }
    mock.timers.reset();
    t.equal(tries, isReplaced ? 1 : FILING_RETRIES_MS.length + 1);
  }
});

t.test('a prompt that the terms unpin stays as it was approved', async (t) => {
  const client = await approved(t, { terms: { allow: ['prompt:greet'] } });
  const filed = await filedAfter(client, { tools: [tool('new')] });
  t.same([filed.uncaptured, Boolean(itemOf(filed, 'greet').content)], [[], true]);
});

t.test('a guard that no client has spoken to files nothing, and starts nothing', async (t) => {
  const client = guarding(t, new ScriptedServer(), new MemoryApprovals(), AS_PROXY);
  client.approvals.observe();
  t.same([await client.nextFiled(), client.server.connections], [undefined, 0]);
});
