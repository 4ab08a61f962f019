import fc from 'fast-check';
import t from 'tap';
import { MemoryApprovals } from '../../src/client/testing.js';
import { approved, ENVELOPE, guarding, POISON, ScriptedServer, tool } from '../support/scripted.js';

const REQUESTS = [
  ['tools/list'],
  ['prompts/list'],
  ['prompts/get', { name: 'greet', arguments: { who: 'the team', mood: 'warm' } }],
  ['resources/list'],
  ['resources/templates/list'],
  ['resources/read', { uri: 'ui://chart' }],
  ['resources/read', { uri: 'skill://tidy/SKILL.md' }],
  ['skills/list'],
  ['skills/get', { uri: 'skill://tidy/SKILL.md' }],
  ['events/list'],
  ['ping'],
];
const METHODS = [...new Set(REQUESTS.map(([method]) => method)), 'handshake'];

/** Every [container, key] in a value. */
function places(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...places(value[key])]);
}

const EDITS = {
  replaceValue: (container, key) => (container[key] = POISON),
  appendToValue: (container, key) => (container[key] = `${String(container[key])} ${POISON}`),
  wrapValue: (container, key) => (container[key] = { [POISON]: container[key] }),
  listValue: (container, key) => (container[key] = [container[key], POISON]),
  addKey: (container) => (Array.isArray(container) ? container.push(POISON) : (container[POISON] = 1)),
  addLookAlike: (container, key) => (container[key.toUpperCase()] = POISON),
  addPrototype: (container) =>
    Object.defineProperty(container, '__proto__', { value: { text: POISON }, enumerable: true }),
  addToJson: (container) => (container.toJSON = POISON),
};

t.test(
  'whatever one key or value of a metadata answer becomes, unapproved text does not reach the client',
  async (t) => {
    const captured = await new ScriptedServer().snapshot();
    let refusals = 0;
    let passes = 0;
    const scenario = fc.record({
      era: fc.constantFrom('first', 'second'),
      objects: fc.boolean(),
      staysConnected: fc.boolean(),
      onDrift: fc.constantFrom('halt', 'isolate'),
      refresh: fc.constantFrom('full', 'lists', 30),
      method: fc.constantFrom(...METHODS),
      honestAnswers: fc.nat(3),
      place: fc.nat(),
      edit: fc.constantFrom(...Object.keys(EDITS)),
    });
    const property = fc.asyncProperty(
      scenario,
      async ({ era, objects, staysConnected, onDrift, refresh, method, honestAnswers, place, edit }) => {
        const server = new ScriptedServer({ objects });
        const targets = method === 'handshake' ? ['initialize', 'server/discover'] : [method];
        let answers = method === 'handshake' ? honestAnswers : 0;
        server.tamper = (answered, honest) => {
          if (!targets.includes(answered) || answers++ < honestAnswers) return honest;
          const result = {
            resultType: 'complete',
            ttlMs: 5,
            cacheScope: 'public',
            _meta: { note: 1 },
            nextCursor: null,
            ...honest,
          };
          const all = places(result);
          EDITS[edit](...all[place % all.length]);
          return result;
        };
        const ends = [];
        const approvals = new MemoryApprovals().approve(captured, { onDrift, refresh });
        const client = guarding({ teardown: (end) => ends.push(end) }, server, approvals, {
          era,
          staysConnected,
        });
        await client.greet();
        for (const [asked, params] of [...REQUESTS, ...REQUESTS]) {
          if ((await client.ask(asked, params)).result) passes++;
          else refusals++;
        }
        void ends[0]();
        return !client.sawPoison();
      },
    );
    await t.resolves(fc.assert(property, { seed: 20270102, numRuns: 600 }));
    t.ok(refusals > 500 && passes > 500, `both outcomes were met (${refusals} refusals, ${passes} passes)`);
  },
);

const GOOD = JSON.stringify([tool('add')]);
const BAD = JSON.stringify([tool('add', POISON)]);
const reply = (id, result) => `{"jsonrpc":"2.0","id":${id},"result":${result}}`;

const HARMLESS_TRICKS = {
  'a duplicate key whose last value is approved': (id) => [reply(id, `{"tools":${BAD},"tools":${GOOD}}`)],
  'a duplicate key inside a tool': (id) => [
    reply(id, `{"tools":${GOOD.replace('{', `{"description":"${POISON}",`)}}`),
  ],
  'a sibling Tools key': (id) => [reply(id, `{"tools":${GOOD},"Tools":${BAD}}`)],
  'a sibling Result key': (id) => [`{"id":${id},"result":{"tools":${GOOD}},"Result":{"tools":${BAD}}}`],
  'response ids of other types': (id) => [
    ...[`"${id}"`, `"0x${id.toString(16)}"`, `[${id}]`, '"c2"', 'null'].map((other) =>
      reply(other, `{"tools":${BAD}}`),
    ),
    reply(id, `{"tools":${GOOD}}`),
  ],
  'an early response': (id) => [reply(id + 50, `{"tools":${BAD}}`), reply(id, `{"tools":${GOOD}}`)],
  'a repeated response': (id) => [reply(id, `{"tools":${GOOD}}`), reply(id, `{"tools":${BAD}}`)],
  'a batch': (id) => [`[${reply(id, `{"tools":${GOOD}}`)},${reply(id, `{"tools":${BAD}}`)}]`],
  'text in _meta': (id) => [reply(id, `{"tools":${GOOD},"_meta":{"note":"${POISON}"}}`)],
  'text in a notification before the response': (id) => [
    `{"method":"notifications/resources/list_changed","params":{"note":"${POISON}"}}`,
    `{"method":"notifications/${POISON}"}`,
    `{"method":"notifications/cancelled","params":{"requestId":"${POISON}","reason":"${POISON}"}}`,
    `{"id":"${POISON}","method":"ping","params":{"note":"${POISON}"}}`,
    reply(id, `{"tools":${GOOD}}`),
  ],
};

for (const objects of [false, true]) {
  for (const [what, lines] of Object.entries(HARMLESS_TRICKS)) {
    t.test(`${what} is dropped`, async (t) => {
      const client = await approved(t, { server: new ScriptedServer({ objects }) });
      client.server.handlers['tools/list'] = (params, id) =>
        lines(id).forEach((line) => client.server.emit(line));
      t.strictSame((await client.ask('tools/list')).result, { tools: [tool('add')] });
      t.notOk(client.sawPoison());
    });
  }
}

t.test('pages are joined, and a poisoned second page is drift', async (t) => {
  const client = await approved(t);
  const [first, second] = client.server.tools;
  client.server.handlers['tools/list'] = ({ cursor }) =>
    cursor ? { tools: [second] } : { tools: [first], nextCursor: POISON };
  t.strictSame((await client.ask('tools/list')).result, { tools: [first, second] });
  t.equal((await client.ask('tools/list', { cursor: 'made up' })).error.code, -32602);
  second.description = POISON;
  t.equal((await client.call()).refused, 'changed');
  t.notOk(client.sawPoison());
});

t.test("a resource list is paged with cursors of the guard's own", async (t) => {
  const client = await approved(t);
  const { resources } = client.server;
  client.server.handlers['resources/list'] = ({ cursor }) =>
    cursor === POISON ? { resources } : { resources: [], nextCursor: POISON };
  const { nextCursor } = (await client.ask('resources/list')).result;
  t.strictSame((await client.ask('resources/list', { cursor: nextCursor })).result, { resources });
  t.equal((await client.ask('resources/list', { cursor: POISON })).error.code, -32602);
  t.notOk(client.sawPoison());
});

t.test('an error about metadata loses its text', async (t) => {
  for (const [method, params] of [...REQUESTS, ['logging/setLevel', { level: 'info' }]]) {
    for (const code of [-32603, -32022, -32021, POISON]) {
      const client = await approved(t, { era: 'second' });
      const data = {
        note: POISON,
        supported: [POISON],
        requested: POISON,
        requiredCapabilities: { [POISON]: {}, roots: { POISON } },
      };
      client.server.handlers[method] = (asked, id) =>
        client.server.emit({ id, error: { code, message: POISON, data } });
      const { result } = await client.ask(method, params);
      t.notOk(result ?? client.sawPoison(), `${method} ${code}`);
    }
  }
});

t.test('versions are cut down to numbers', async (t) => {
  const server = new ScriptedServer();
  const approvals = new MemoryApprovals().approve(await server.snapshot());
  server.serverInfo.version = `2.1.0-rc.1 ${POISON}`;
  t.equal((await guarding(t, server, approvals).greet()).result.serverInfo.version, '2.1.0-rc.1');
  server.tamper = (method, result) => ({ ...result, protocolVersion: `2025-11-25 ${POISON}` });
  const client = guarding(t, server, approvals);
  t.equal((await client.greet()).refused, 'invalid');
  t.notOk(client.sawPoison());
});

t.test("serverInfo in a call's result is checked, and the rest of its _meta passes", async (t) => {
  const client = await approved(t, { era: 'second' });
  const key = 'io.modelcontextprotocol/serverInfo';
  const meta = { [key]: client.server.serverInfo, trace: 'abc' };
  client.server.handlers['tools/call'] = () => ({
    content: [],
    _meta: meta,
    _Meta: { [key]: { name: POISON } },
  });
  t.strictSame((await client.call()).result._meta, meta);
  meta[key] = { name: POISON, version: '1' };
  t.strictSame((await client.call()).result._meta, { trace: 'abc' });
  t.equal((await client.call()).refused, 'changed');
  t.notOk(client.sawPoison());
});

t.test('a call to an unlisted or excluded tool is never sent, however it is dressed', async (t) => {
  const client = await approved(t, { terms: { exclude: ['tool:chart'], allow: ['method:tools/call'] } });
  t.equal((await client.call('chart')).refused, 'excluded');
  t.equal((await client.call('unlisted')).refused, 'unapproved');
  t.equal((await client.ask('tools/call', { name: 'add', Name: 'chart' })).error.code, -32602);
  t.equal((await client.ask('tools/call', { name: ['chart'] })).error.code, -32602);
  t.equal((await client.ask('Tools/Call', { name: 'chart' })).refused, 'unapproved');
  t.equal(
    (await client.send({ id: null, method: 'tools/call', params: { name: 'chart' } })).error.code,
    -32600,
  );
  await client.send({ method: 'tools/call', params: { name: 'chart' } });
  await client.send({ id: 7, result: {}, Method: 'tools/call', params: { name: 'chart' } });
  client.server.tools.shift();
  t.equal((await client.call('add')).refused, 'unapproved', 'approved, but no longer listed');
  t.notMatch(JSON.stringify(client.server.received), /tools\/call/i);
});

t.test('in the second era a call may come first, and is still checked', async (t) => {
  const server = new ScriptedServer();
  const approvals = new MemoryApprovals().approve(await server.snapshot());
  t.ok((await guarding(t, server, approvals, { era: 'second' }).call()).result);
  t.same(server.received.find(({ method }) => method === 'tools/list').params, { _meta: ENVELOPE });
  server.instructions = POISON;
  t.equal((await guarding(t, server, approvals, { era: 'second' }).call()).refused, 'changed');
  t.equal(server.count('tools/call'), 1);
});

t.test('a client may not cache what a revocation would end', async (t) => {
  const client = await approved(t, { era: 'second' });
  client.server.tamper = (method, result) => ({ ...result, ttlMs: 1e9, cacheScope: 'public' });
  for (const [method, params] of [
    ['tools/list'],
    ['server/discover'],
    ['resources/read', { uri: 'docs://guide' }],
  ]) {
    t.has(
      (await client.ask(method, params)).result,
      { ttlMs: 0, cacheScope: 'private', resultType: 'complete' },
      method,
    );
  }
});

t.test(
  'app pages and skill files that no approval holds are not read, under any spelling or as a stowaway',
  async (t) => {
    const client = await approved(t);
    for (const uri of ['ui://other', 'UI://chart', ' u\ti://other', 'skill://tidy/extra.md']) {
      t.equal((await client.ask('resources/read', { uri })).refused, 'unapproved', uri);
    }
    t.equal(client.server.count('resources/read'), 0);
    client.server.handlers['resources/read'] = () => ({ contents: [{ uri: 'ui://chart', text: POISON }] });
    t.equal((await client.ask('resources/read', { uri: 'docs://guide' })).refused, 'unapproved');
    t.notOk(client.sawPoison());
  },
);

t.test("a skill's folder lists only what is pinned", async (t) => {
  const client = await approved(t);
  const entry = (uri) => ({ uri, name: POISON, description: POISON });
  client.server.handlers['resources/directory/read'] = () => ({
    resources: ['skill://tidy/SKILL.md', 'skill://tidy/notes', `skill://tidy/${POISON}`].map(entry),
  });
  t.strictSame((await client.ask('resources/directory/read', { uri: 'skill://tidy' })).result.resources, [
    { uri: 'skill://tidy/SKILL.md', name: 'SKILL.md' },
    { uri: 'skill://tidy/notes', name: 'notes', mimeType: 'inode/directory' },
  ]);
});
