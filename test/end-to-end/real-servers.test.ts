import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { capture, Refusal, verify } from '../../dist/client.js';
import { ROOT, scratch } from '../support/cli.js';
import { startRegistry } from '../support/registry.js';
import { captureAndApprove, codeOf, connect, HOSTS } from '../support/sdk.js';
import { EVERYTHING, filesystem } from '../support/servers.js';

const registry = await startRegistry(t);
const home = registry.home();
const textOf = (result) => result.content.map(({ text }) => text).join('\n');

t.test('server-filesystem', async (t) => {
  const folder = scratch(t);
  writeFileSync(join(folder, 'note.txt'), 'A note.');
  const place = { home, server: 'files', target: filesystem(folder) };
  const refusal = await connect(t, { ...place, host: 'library' }).catch((error) => error);
  t.type(refusal, Refusal);
  t.equal(refusal.code, 'unapproved');

  const { digest } = await captureAndApprove(registry, 'files', place.target);
  t.equal((await capture(place.target)).digest, digest, 'an unchanged server gives the same digest');
  t.equal((await verify({ server: 'files', digest, home: home.folder })).digest, digest);
  for (const host of HOSTS) {
    for (const sdk of ['v1', 'v2']) {
      const client = await connect(t, { ...place, host, sdk });
      t.equal((await client.listTools()).tools.length, 14);
      t.equal(
        textOf(
          await client.callTool({ name: 'read_text_file', arguments: { path: join(folder, 'note.txt') } }),
        ),
        'A note.',
      );
      await client.close();
    }
  }
});

t.test('server-everything', async (t) => {
  const { snapshot } = await captureAndApprove(registry, 'everything', EVERYTHING);
  t.same(snapshot.uncaptured, [{ id: 'prompt:resource-prompt', cause: 'failed' }]);
  const options = { capabilities: { sampling: {}, elicitation: {}, roots: { listChanged: true } } };
  for (const host of HOSTS) {
    const asked = [];
    const prepare = (client) => {
      client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: 'file:///work-folder' }] }));
      client.setRequestHandler(ElicitRequestSchema, () => asked.push('elicitation') && { action: 'decline' });
      client.setRequestHandler(CreateMessageRequestSchema, () => asked.push('sampling') && {});
    };
    const client = await connect(t, {
      home,
      host,
      server: 'everything',
      target: EVERYTHING,
      options,
      prepare,
    });
    const call = async (name, given = {}, more = undefined) =>
      textOf(await client.callTool({ name, arguments: given }, undefined, more));
    t.match(client.getInstructions(), /Everything/);
    t.equal(await call('echo', { message: 'hi' }), 'Echo: hi');
    t.match(await call('get-roots-list'), 'file:///work-folder');
    await call('trigger-elicitation-request');
    t.match(await call('trigger-sampling-request', { prompt: 'hi' }), 'Refused by toolvouch');
    t.same(asked, ['elicitation']);
    const progress = [];
    await call(
      'trigger-long-running-operation',
      { duration: 0.3, steps: 3 },
      { onprogress: (step) => progress.push(step.progress) },
    );
    t.same(progress.slice(0, 2), [1, 2]);

    const weather = await client.getPrompt({
      name: 'args-prompt',
      arguments: { city: 'Lyon', state: 'Rhône' },
    });
    t.equal(weather.messages[0].content.text, "What's weather in Lyon, Rhône?");
    t.equal(await codeOf(client.getPrompt({ name: 'resource-prompt', arguments: {} })), 'excluded');
    const { resources } = await client.listResources();
    t.ok((await client.readResource({ uri: resources[0].uri })).contents[0].text);
    t.equal((await client.listResourceTemplates()).resourceTemplates.length, 2);

    await client.listTools();
    const stream = client.experimental.tasks.callToolStream({
      name: 'simulate-research-query',
      arguments: { topic: 'tides' },
    });
    const steps = [];
    for await (const step of stream) steps.push(step);
    t.match(
      [steps[0], steps.at(-1)],
      [{ type: 'taskCreated' }, { type: 'result', result: { content: [{ text: /tides/ }] } }],
    );
    await client.close();
  }
});

t.test('a server of both eras, under each client and revision', async (t) => {
  const target = { command: process.execPath, args: [join(ROOT, 'test/support/servers/both-eras.mjs')] };
  await captureAndApprove(registry, 'both', target);
  const clients = [
    ['v1', {}],
    ['v2', { supportedProtocolVersions: ['2024-11-05'] }, '2024-11-05'],
    ['v2', { supportedProtocolVersions: ['2025-03-26'] }, '2025-03-26'],
    ['v2', { supportedProtocolVersions: ['2025-06-18'] }, '2025-06-18'],
    ['v2', { versionNegotiation: { mode: 'auto' } }, '2026-07-28'],
  ];
  for (const host of HOSTS) {
    for (const [sdk, options, revision] of clients) {
      const client = await connect(t, { home, host, server: 'both', target, sdk, options });
      const add = () => client.callTool({ name: 'add', arguments: { a: 1, b: 2 } });
      t.equal(client.getNegotiatedProtocolVersion?.(), revision, `${host}, ${sdk}`);
      t.equal(client.getInstructions(), 'Add things up.');
      t.equal((await client.listTools()).tools.length, 2);
      t.equal(textOf(await add()), '3');
      t.equal(
        (await client.getPrompt({ name: 'greet', arguments: { who: 'all' } })).messages[0].content.text,
        'Greet all.',
      );
      await client.callTool({ name: 'turn' });
      t.equal(await codeOf(add()), 'changed');
      await client.close();
    }
  }
});

t.test('a client that tries the second era falls back for a server of the first', async (t) => {
  for (const host of HOSTS) {
    const options = { versionNegotiation: { mode: 'auto' } };
    const client = await connect(t, {
      home,
      host,
      server: 'everything',
      target: EVERYTHING,
      sdk: 'v2',
      options,
    });
    t.equal(client.getNegotiatedProtocolVersion(), '2025-11-25');
    t.equal(textOf(await client.callTool({ name: 'echo', arguments: { message: 'hi' } })), 'Echo: hi');
    await client.close();
  }
});
