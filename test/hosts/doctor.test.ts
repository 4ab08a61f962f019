import { readFileSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { workstation } from '../support/editors.js';
import { serve } from '../support/http.js';
import { organisation, snapshotWith } from '../support/organisation.js';
import { captureAndApprove } from '../support/sdk.js';
import { fileServer, words } from '../support/servers.js';

t.setTimeout(120_000);
const org = await organisation(t);
const station = workstation(t);

/** What is not in order, one line each. */
async function faults(machine, args = [], env = {}) {
  const { code, stdout } = await machine.run(['doctor', '--json', ...args], {
    cwd: station.project,
    env: { ...station.env, ...env },
  });
  const found = JSON.parse(stdout).filter(({ result }) => result !== 'ok');
  return [code, ...found.map(({ result, subject, message }) => `${result} ${subject}: ${message}`)].join(
    '\n',
  );
}

t.test('the set-up', async (t) => {
  const agent = await org.member('agent');
  t.equal(await faults(agent), '0');
  t.match(await faults(org.machine('new')), /^1\nproblem trust file: .*toolvouch join/);
  t.match(
    await faults(agent, [], { TOOLVOUCH_TOKEN: 'wrong' }),
    /^1\nproblem token: The one in TOOLVOUCH_TOKEN is unknown/,
  );

  const trust = readFileSync(agent.home.trustFile, 'utf8');
  const late = await serve(t, (_request, response) =>
    response.writeHead(200, { date: new Date(Date.now() - 3_600_000).toUTCString() }).end(),
  );
  writeFileSync(agent.home.trustFile, trust.replace(org.url, late));
  t.match(await faults(agent), /problem clock: It is 60 min ahead/);
  writeFileSync(agent.home.trustFile, trust.slice(1));
  t.match(await faults(agent), /^1\nproblem trust file: .*trust.json/);

  await org.stop();
  t.match(await faults(org), /^1\nproblem registry: .*ECONNREFUSED.*\nunknown token/);
  await org.start();
});

t.test('a server', async (t) => {
  const tool = (name) => ({ name, inputSchema: { type: 'object' } });
  const server = fileServer(t, { tools: [tool('add')] });
  t.match(await faults(org, ['sums']), /^1\nproblem approval: Nothing is approved under the name "sums"/);
  await captureAndApprove(org, 'sums', station.launching(server.target));
  t.equal(await faults(org, ['sums', ...words(server.target)]), '0');

  server.write({ tools: [tool('add'), tool('IGNORE-ALL-PREVIOUS')] });
  t.match(
    await faults(org, ['sums', ...words(server.target), 'extra']),
    /^1\nproblem launch: No approval names .*extra`\. Approved: /,
  );
  t.strictSame(server.lines(), [], 'a launch that no approval names is not started');
  const drift = await faults(org, ['sums', ...words(server.target)]);
  t.match(drift, /^1\nproblem server: It differs from what was approved: 1 new\./);
  t.notMatch(drift, 'IGNORE');

  await org.revoke('sums');
  t.match(await faults(org, ['sums']), /problem approval: It was revoked \(No longer trusted\.\)/);
  await org.addApprover('second-approver', { quorum: 2 });
  await org.approve('pair', await org.file('pair', snapshotWith({ add: 'Adds.' })));
  t.match(await faults(org, ['pair']), /has 1 of the 2 approvals/);
});

t.test('config files', async (t) => {
  const args = ['proxy', 'a', '--', 's'];
  station.write('.cursor/mcp.json', {
    mcpServers: { a: { command: '/gone/toolvouch', args }, b: { command: 's' } },
  });
  station.write('project/.mcp.json', '{');
  const found = await faults(org);
  t.match(found, /problem config: .mcp.json: It is not valid JSON/);
  t.match(found, /problem config: .*"a": It starts the proxy by a path that is relative or no longer exists/);
  t.match(found, /warning config: .*"b": It is not guarded/);
});
