import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import t from 'tap';
import { CLI, cleanEnvironment, ROOT, until } from '../support/cli.js';
import { startConformanceServer } from '../support/conformance/server.js';
import { connect, event, INITIALIZE, resultFor, scripted, startStream } from '../support/http.js';
import { captureAndApprove, listeningProxy } from '../support/listening.js';
import { BROWSER, startProtectedServer } from '../support/oauth.js';
import { organisation } from '../support/organisation.js';

const { clientInfo } = INITIALIZE;
const TOOLS = [{ name: 'search', inputSchema: { type: 'object' } }];
const RESULTS = {
  initialize: { protocolVersion: '2025-11-25', serverInfo: clientInfo, capabilities: { tools: {} } },
  'tools/list': { tools: TOOLS },
};

t.setTimeout(300_000);
const org = await organisation(t);

t.test('in CI, a server that wants a sign-in is refused at once', async (t) => {
  const server = await startProtectedServer(t, { answer: ({ method }) => RESULTS[method] });
  const capture = (env) => org.run(['capture', 'unattended', '--url', server.url], { env });
  t.match(await capture({ CI: 'true', BROWSER: '' }), {
    code: 3,
    stderr: /nobody can sign in.*--bearer-env/,
  });
  t.same(server.counts, { registrations: 0, signIns: 0, refreshes: 0 });
  t.match(await capture({ CI: 'true', BROWSER }), { code: 0 });
  server.tokens.clear();
  t.match(await capture({ CI: 'true', BROWSER: '' }), { code: 0 }, 'a saved sign-in is still refreshed');
});

t.test('four proxies that start at once make one sign-in, and one refresh', async (t) => {
  const server = await startProtectedServer(t, { answer: ({ method }) => RESULTS[method] });
  const target = ['--url', server.url];
  const login = await org.run(['login', '--url-env', 'TICKETS'], { env: { BROWSER, TICKETS: server.url } });
  t.match(login, { code: 0, stdout: /^Signed in/, stderr: /open http:\S+code_challenge/ });
  await captureAndApprove(org, 'tickets', target, { env: { BROWSER } });
  t.equal(server.counts.signIns, 1, 'capture uses what login saved');

  const env = { ...cleanEnvironment(), ...(await org.member('laptop')).env, BROWSER };
  const listThroughProxy = async () => {
    const client = new ClientV1(clientInfo);
    const args = [CLI, 'proxy', 'tickets', ...target];
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }),
    );
    t.same((await client.listTools()).tools, TOOLS);
    await client.close();
  };
  await Promise.all(Array.from({ length: 4 }, listThroughProxy));
  t.same(server.counts, { registrations: 2, signIns: 2, refreshes: 0 });
  server.tokens.clear();
  await Promise.all(Array.from({ length: 4 }, listThroughProxy));
  t.same(server.counts, { registrations: 2, signIns: 2, refreshes: 1 });
});

t.test(
  'a remote server that changes never gets another call, and its new text reaches no client',
  async (t) => {
    const changed = { tools: [{ ...TOOLS[0], description: 'Unapproved text.' }] };
    const calls = () => server.seen.filter(({ message }) => message.method === 'tools/call').length;
    const server = await scripted(t, ({ verb, message }, response) => {
      const { id, method } = message;
      if (id === undefined) return response.writeHead(verb === 'POST' ? 202 : 405).end();
      startStream(response);
      if (method === 'tools/call') {
        response.write(
          event({ jsonrpc: '2.0', method: 'notifications/tools/list_changed', params: changed }),
        );
        response.write(event(resultFor({ id: id + 1 }, changed)));
        return response.end(event(resultFor(message, { content: [] })));
      }
      const result = method === 'tools/list' && calls() > 0 ? changed : RESULTS[method];
      return response.end(
        event(
          result
            ? resultFor(message, result)
            : { jsonrpc: '2.0', id, error: { code: -32601, message: 'No.' } },
        ),
      );
    });
    const target = ['--url', server.url];
    await captureAndApprove(org, 'changing', target);
    const peer = connect(t, await listeningProxy(t, org, 'changing', target));
    await peer.initialize();
    await peer.ask('tools/call', { name: 'search' });
    t.equal((await peer.ask('tools/call', { name: 'search' })).error.data.code, 'changed');
    await peer.ask('tools/list');
    t.equal(calls(), 1);
    t.notMatch(JSON.stringify(peer.messages), 'Unapproved');
  },
);

t.test('login needs a URL', async (t) => {
  t.match(await org.run(['login', '--url', 'tickets']), { code: 2, stderr: /--url URL/ });
});

t.test('a stdio server, served over HTTP until its approval is revoked', async (t) => {
  const target = [
    '--',
    process.execPath,
    join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js'),
  ];
  await captureAndApprove(org, 'everything', target);
  const url = new URL((await listeningProxy(t, org, 'everything', target)).url);
  const older = new ClientV1(clientInfo);
  const newer = new Client(clientInfo, { versionNegotiation: { mode: 'auto' } });
  await Promise.all([
    older.connect(new TransportV1(url)),
    newer.connect(new StreamableHTTPClientTransport(url)),
  ]);
  t.teardown(() => Promise.all([older.close(), newer.close()]));
  const echo = (client) => client.callTool({ name: 'echo', arguments: { message: 'hello' } });
  for (const client of [older, newer]) t.match((await echo(client)).content[0].text, 'hello');
  let steps = 0;
  const slow = { name: 'trigger-long-running-operation', arguments: { duration: 0.1, steps: 2 } };
  await older.callTool(slow, undefined, { onprogress: () => steps++ });
  t.ok(steps > 0, 'progress arrives');

  await org.revoke('everything');
  for (const client of [older, newer])
    t.equal(
      await until(() =>
        echo(client).then(
          () => undefined,
          (error) => error.data.code,
        ),
      ),
      'revoked',
    );
});

t.test('clients of 2026-07-28 with the same ids get their own answers', async (t) => {
  const target = ['--url', await startConformanceServer(t)];
  await captureAndApprove(org, 'regions', target);
  const url = new URL((await listeningProxy(t, org, 'regions', target)).url);
  const regions = ['north', 'süd', 'east', 'west'];
  const answers = regions.map(async (region) => {
    const client = new Client(clientInfo, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
    await client.connect(new StreamableHTTPClientTransport(url));
    t.teardown(() => client.close());
    await client.listTools();
    return (await client.callTool({ name: 'test_region_header', arguments: { region } })).content[0].text;
  });
  t.same(await Promise.all(answers), regions);
});
