// Requests that name one item.
import t from 'tap';
import { MemoryApprovals } from '../../src/client/testing.js';
import { approved, guarding, POISON, say, ScriptedServer, tool } from '../support/scripted.js';

const GREET = { name: 'greet', arguments: { who: 'the caller' } };
const SKILL = 'skill://tidy/SKILL.md';
const serverWith = (fields) => Object.assign(new ScriptedServer(), fields);
const read = (client, uri) => client.ask('resources/read', { uri });

t.test('an excluded resource is refused under each spelling of its URI', async (t) => {
  const exclude = [
    'resource:file:///data/clé',
    'resource:plain name',
    'resource:docs://page?id=1',
    'resource:docs://host',
  ];
  const client = await approved(t, { terms: { exclude: [...exclude, 'tool:chart'] } });
  for (const uri of [
    'file:///data/clé',
    'file:///data/cl%c3%a9',
    'file:///data/x/..%2Fclé',
    'file:///data//clé',
    'file:///data/clé?again',
    'file:///data/clé#part',
    'plain name',
  ])
    t.equal((await read(client, uri)).refused, 'excluded', uri);
  for (const uri of [
    'file:///data/clés',
    'file:///data/%ff',
    'docs://page?id=2',
    'docs://host.',
    'other name',
    'chart',
    '',
  ])
    t.ok((await read(client, uri)).result, uri);
});

t.test('an excluded template or skill refuses what it would serve, and nothing else', async (t) => {
  const exclude = [
    'resourceTemplate:docs://{name}',
    'resourceTemplate:wiki://{a}/private/{b}',
    'skill:tips://one/README',
  ];
  const client = await approved(t, { terms: { exclude } });
  for (const uri of ['docs://other', 'wiki://a/private/b', 'tips://one/README'])
    t.equal((await read(client, uri)).refused, 'excluded', uri);
  for (const uri of ['docs://guide', 'wiki://a/public/b', 'tips://one/other'])
    t.ok((await read(client, uri)).result, uri);
});

t.test('a page or a skill file is pinned whatever its scheme', async (t) => {
  const files = ['https://app.test/page', 'tips://one/SKILL.md', 'tips://shared/file'];
  const server = serverWith({
    tools: [{ ...tool('add'), _meta: { 'openai/outputTemplate': files[0] } }],
    skills: [{ uri: files[1], resources: [{ uri: files[2] }] }],
  });
  const client = await approved(t, { server, terms: { onDrift: 'isolate' } });
  for (const uri of files) {
    t.ok((await read(client, uri)).result);
    server.files[uri] = POISON;
    t.equal((await read(client, uri)).refused, 'changed', uri);
  }
  for (const uri of ['tips://one/new', 'skill://other/SKILL.md'])
    t.equal((await read(client, uri)).refused, 'unapproved', uri);
  t.notOk(client.sawPoison());
});

t.test('live contents pass in any shape', async (t) => {
  const client = await approved(t);
  for (const contents of ['text', [null, { text: 'No URI.' }]]) {
    client.server.handlers['resources/read'] = () => ({ contents });
    t.same((await read(client, 'docs://guide')).result, { contents });
  }
});

t.test('in place of pinned content, only the second era may ask for input', async (t) => {
  for (const era of ['first', 'second']) {
    const client = await approved(t, { era });
    for (const [method, uri] of [
      ['skills/get', SKILL],
      ['resources/read', 'ui://chart'],
    ]) {
      client.server.handlers[method] = () => ({
        resultType: 'input_required',
        requestState: 'a',
        text: POISON,
      });
      const { refused, result } = await client.ask(method, { uri });
      t.strictSame(
        refused ?? result,
        era === 'first'
          ? 'invalid'
          : {
              resultType: 'input_required',
              requestState: 'a',
              ...(method === 'resources/read' && { ttlMs: 0, cacheScope: 'private' }),
            },
      );
    }
  }
});

t.test('a folder lists what is pinned and not excluded', async (t) => {
  const client = await approved(t, { terms: { exclude: ['skillFile:skill://tidy/notes/more.md'] } });
  const named = [SKILL, 'skill://tidy/notes/more.md', 'skill://other'].map((uri) => ({ uri, name: POISON }));
  const { resources } = client.server;
  client.server.handlers['resources/directory/read'] = () => ({ resources: [...resources, ...named] });
  t.same((await client.ask('resources/directory/read', { uri: 'skill://tidy' })).result.resources, [
    ...resources,
    { uri: SKILL, name: 'SKILL.md' },
  ]);
});

t.test('an event that is not listed, or is excluded, is not used', async (t) => {
  const client = await approved(t, { terms: { exclude: ['event:tick'] } });
  t.equal((await client.ask('events/poll', { name: 'tick' })).refused, 'excluded');
  t.equal((await client.ask('events/poll', { name: 'other' })).refused, 'unapproved');
  t.equal(client.server.count('events/poll'), 0);
});

t.test('a completion is checked as the kind of item that it says it is', async (t) => {
  const client = await approved(t);
  const complete = (ref) => client.ask('completion/complete', { ref });
  t.ok((await complete({ type: 'ref/resource', uri: 'docs://guide' })).result);
  for (const ref of [
    { type: 'ref/resource', name: 'greet', uri: 'docs://other' },
    { type: 'ref/prompt', uri: 'docs://guide' },
    { type: 'ref/resource', uri: ['docs://guide'] },
  ])
    t.equal((await complete(ref)).refused, 'unapproved');
});

t.test('an unpinned prompt passes whole, and is never probed', async (t) => {
  const client = await approved(t, { terms: { allow: ['prompt:greet'] } });
  const result = { ...say('Any text.'), _meta: { note: 1 } };
  client.server.prompt = () => result;
  t.same((await client.ask('prompts/get', GREET)).result, result);
  t.equal(client.server.count('prompts/get'), 1);
});

t.test('a prompt that is excluded or unpinned while it is fetched meets the new terms', async (t) => {
  for (const [terms, refused] of [
    [{ exclude: ['prompt:greet'] }, 'excluded'],
    [{ allow: ['prompt:greet'] }, undefined],
  ]) {
    const client = await approved(t, { terms: { refresh: 'lists' } });
    const captured = await new ScriptedServer().snapshot();
    client.server.prompt = () => client.approvals.approve(captured, terms) && say('Any text.');
    t.equal((await client.ask('prompts/get', GREET)).refused, refused);
    t.equal(client.server.count('prompts/get'), 1);
  }
});

t.test(
  "an argument that is not a string is still the caller's, and a failed replay is not drift",
  async (t) => {
    const client = await approved(t, { terms: { refresh: 'lists' } });
    const { server } = client;
    t.ok((await client.ask('prompts/get', { name: 'greet', arguments: { who: 1, mood: true } })).result);
    server.prompt = (name, { who }) => say(`Greet ${JSON.stringify(who)}.`);
    t.ok((await client.ask('prompts/get', { name: 'greet', arguments: { who: ['a', 'b'] } })).result);
    server.prompt = () => server.fail('prompts/get') ?? say(POISON);
    t.equal((await client.ask('prompts/get', GREET)).refused, 'changed');
    t.ok((await client.call()).result);
  },
);

t.test('the transport gets the checked tool only to build headers from it', async (t) => {
  const header = { ...tool('header'), inputSchema: { properties: { a: { 'x-mcp-header': 'A' } } } };
  const tools = [tool('add'), header, { ...header, title: 'Listed twice' }];
  for (const [era, name, given] of [
    ['second', 'header', header],
    ['second', 'add'],
    ['first', 'header'],
  ]) {
    const client = await approved(t, { era, server: serverWith({ tools }) });
    await client.call(name);
    t.strictSame(client.server.sendOptions.tool, given);
    t.same((await client.ask('tools/list')).result.tools, tools.slice(0, 2));
  }
});

t.test(
  'an observer passes an unapproved prompt on, and fetches it no more than the client asks',
  async (t) => {
    const client = guarding(t, new ScriptedServer(), new MemoryApprovals().observe());
    t.ok((await client.greet()).result);
    t.same((await client.ask('prompts/get', GREET)).result, say('Greet the caller.'));
    t.equal(client.server.count('prompts/get'), 1);
  },
);
