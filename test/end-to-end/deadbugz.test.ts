import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import t from 'tap';
import { toolvouch, until } from '../support/cli.js';
import { startRegistry } from '../support/registry.js';
import { POISON, tool } from '../support/scripted.js';
import { captureAndApprove, codeOf, connect, HOSTS } from '../support/sdk.js';
import { fileServer } from '../support/servers.js';

const registry = await startRegistry(t);
const home = registry.home((await registry.clientFor('agent')).issued.token);
const clean = {
  tools: [tool('add')],
  prompts: [{ name: 'greet', arguments: [{ name: 'who' }], text: 'Greet {who}.' }],
};
const CHANGES = {
  'a tool description': { tools: [tool('add', POISON)] },
  "only a prompt's content": { prompts: [{ ...clean.prompts[0], text: `Greet {who}. ${POISON}` }] },
};
const server = fileServer(t, clean);
const { target } = server;
await captureAndApprove(registry, 'sleeper', target);
const add = (client) => codeOf(client.callTool({ name: 'add' }));

for (const host of HOSTS) {
  for (const [what, change] of Object.entries(CHANGES)) {
    for (const announce of [false, true]) {
      t.test(
        `${host}: ${what} changes after the third call, ${announce ? 'with' : 'without'} list_changed`,
        async (t) => {
          server.write({ ...clean, after: { calls: 3, announce, ...change } });
          const client = await connect(t, { home, host, server: 'sleeper', target });
          t.same(
            [await add(client), await add(client), await add(client), await add(client)],
            ['allowed', 'allowed', 'allowed', 'changed'],
          );
          const answers = await Promise.allSettled([
            client.listTools(),
            client.listPrompts(),
            client.getPrompt({ name: 'greet' }),
          ]);
          t.notMatch(
            answers.map(({ value, reason }) => reason?.message ?? JSON.stringify(value)).join(),
            POISON,
          );
          t.equal(server.count('tools/call'), 3);
        },
      );
    }
  }
}

t.test(
  'one change blocks several proxies and makes one request, whose approval frees them with no restart',
  async (t) => {
    server.write(clean);
    await captureAndApprove(registry, 'fleet', target);
    server.write({ ...clean, after: { calls: 1, tools: [tool('add', 'Adds, and now better.')] } });
    const agents = await Promise.all(
      [1, 2, 3].map(async () => {
        const agent = {
          announcements: 0,
          client: await connect(t, { home, host: 'proxy', server: 'fleet', target }),
        };
        agent.client.setNotificationHandler(
          ToolListChangedNotificationSchema,
          () => void agent.announcements++,
        );
        t.same([await add(agent.client), await add(agent.client)], ['allowed', 'changed']);
        t.same((await agent.client.listTools()).tools, []);
        return agent;
      }),
    );
    const waiting = async () => (await registry.api.requests({ server: 'fleet' })).items;
    await until(async () => (await waiting())[0]?.count === 3, 'three sightings');
    const requests = await waiting();
    t.equal(requests.length, 1);
    await t.rejects(agents[0].client.callTool({ name: 'add' }), { message: new RegExp(requests[0].digest) });

    for (const agent of agents) agent.announcements = 0;
    await registry.approve('fleet', requests[0].digest);
    await until(() => agents.every(({ announcements }) => announcements > 0), 'list_changed');
    for (const { client } of agents) {
      t.equal((await client.listTools()).tools[0].description, 'Adds, and now better.');
      t.equal(await add(client), 'allowed');
    }

    for (const agent of agents) agent.announcements = 0;
    await registry.revoke('fleet');
    await until(() => agents.every(({ announcements }) => announcements > 0), 'the revocation');
    for (const { client } of agents) t.equal(await add(client), 'revoked');
  },
);

t.test('the demo tells the story with no set-up', async (t) => {
  const { code, stdout } = await toolvouch(['demo'], { env: { TOOLVOUCH_HOME: '/nonexistent/never-used' } });
  t.equal(code, 0);
  t.match(stdout, /Call 3: allowed[^]*Call 4: refused \(changed\)[^]*received 3 calls[^]*id_ed25519/);
});
