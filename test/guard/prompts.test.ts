import fc from 'fast-check';
import t from 'tap';
import { approved, POISON, say, ScriptedServer } from '../support/scripted.js';

const get = (client, given) => client.ask('prompts/get', { name: 'greet', arguments: given });

t.test("any arguments pass, and come back in the approved text's slots", async (t) => {
  const client = await approved(t);
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('⟦arg:mood⟧', '⟦cwd⟧', '$&', 'toolvouch1probe', '"\\'),
  );
  const property = fc.asyncProperty(
    fc.record({ who: text, mood: text }, { requiredKeys: ['who'] }),
    async (given) => {
      const { result } = await get(client, { ...given });
      return JSON.stringify(result) === JSON.stringify(client.server.prompt('greet', given));
    },
  );
  await t.resolves(fc.assert(property, { seed: 7, numRuns: 200 }));
});

t.test("other text in a slot's place refuses that call alone", async (t) => {
  const client = await approved(t);
  client.server.prompt = (name, { who }) => say(`Greet ${who === 'the target' ? POISON : who}.`);
  t.equal((await get(client, { who: 'the target' })).refused, 'changed');
  t.ok((await get(client, { who: 'another' })).result);
  t.ok((await client.call()).result);
  t.notOk(client.sawPoison());
  t.same(client.filed, []);
});

t.test('a branch passes once a sample has captured it', async (t) => {
  const branching = () =>
    Object.assign(new ScriptedServer(), {
      prompt: (name, { who, mood }) => say(mood === 'formal' ? `Dear ${who},` : `Hi ${who}!`),
    });
  const given = { who: 'all', mood: 'formal' };
  t.equal((await get(await approved(t, { server: branching() }), given)).refused, 'changed');
  const sampled = await approved(t, { server: branching(), samples: { greet: [{ mood: 'formal' }] } });
  t.same((await get(sampled, given)).result, say('Dear all,'));
});

t.test('a prompt that could not be captured is excluded, unless the terms unpin it', async (t) => {
  for (const allow of [[], ['prompt:greet']]) {
    const server = new ScriptedServer();
    server.handlers['prompts/get'] = ({ arguments: { who } }, id) =>
      who === 'real' ? say('Live.') : server.emit({ id, error: { code: -32602 } });
    const client = await approved(t, { server, terms: { allow } });
    t.ok((await client.call()).result);
    t.equal(server.count('prompts/get'), 0);
    t.has(
      await get(client, { who: 'real' }),
      allow.length > 0 ? { result: say('Live.') } : { refused: 'excluded' },
    );
    server.prompts[0].description = POISON;
    t.equal(
      (await client.call()).refused,
      allow.length > 0 ? 'changed' : undefined,
      'an unpinned prompt keeps its description pinned',
    );
  }
});

t.test('a probe that fails is not drift, and stops dispatch only while it fails', async (t) => {
  const client = await approved(t);
  client.server.handlers['prompts/get'] = (params, id) => client.server.emit({ id, error: { code: -32603 } });
  t.equal((await client.call()).refused, 'unreachable');
  client.server.handlers = {};
  t.ok((await client.call()).result);
});

t.test('a prompt may ask for input, but no content rides along', async (t) => {
  const client = await approved(t, { era: 'second' });
  const inputRequests = { one: { method: 'elicitation/create', params: { message: 'Which?' } } };
  const usual = client.server.prompt;
  client.server.prompt = (name, given) =>
    given.who === 'ask'
      ? { resultType: 'input_required', inputRequests, ...say(POISON) }
      : usual(name, given);
  t.strictSame((await get(client, { who: 'ask' })).result, { resultType: 'input_required', inputRequests });
});

t.test('completions pass for approved prompts and templates only', async (t) => {
  const client = await approved(t);
  const complete = async (ref) => (await client.ask('completion/complete', { ref })).refused ?? 'passed';
  t.equal(await complete({ type: 'ref/prompt', name: 'greet' }), 'passed');
  t.equal(await complete({ type: 'ref/resource', uri: 'docs://pages/{page}' }), 'passed');
  t.equal(await complete({ type: 'ref/prompt', name: 'other' }), 'unapproved');
  t.equal(await complete({ type: 'ref/resource', uri: 'docs://{other}' }), 'unapproved');
});
