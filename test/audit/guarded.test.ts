import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { sendSpooled } from '../../src/client/usage/send.js';
import { until } from '../support/cli.js';
import { auditor, exported, linesOf, unzipped } from '../support/evidence.js';
import { startRegistry } from '../support/registry.js';
import { tool } from '../support/scripted.js';
import { captureAndApprove, codeOf, connect, HOSTS } from '../support/sdk.js';
import { fileServer } from '../support/servers.js';

for (const host of HOSTS) {
  await t.test(
    `what the ${host} allowed and refused reaches the evidence, and no argument does`,
    async (t) => {
      const r = await startRegistry(t);
      const agent = await r.clientFor('agent', { name: 'ci' });
      const home = r.home(agent.issued.token);
      const server = fileServer(t, { tools: [tool('act'), tool('hidden')] });
      const { digest } = await captureAndApprove(r, 'notes', server.target, { exclude: ['tool:hidden'] });
      const client = await connect(t, { host, home, server: 'notes', target: server.target });
      const call = (name) =>
        codeOf(client.callTool({ name, arguments: { do: 'echo', text: 'a-private-argument' } }));
      t.same(
        [await call('act'), await call('act'), await call('hidden')],
        ['allowed', 'allowed', 'excluded'],
      );
      await until(
        () => r.registry.store.db.selectFrom('reports').select('run').executeTakeFirst(),
        'a report',
      );
      await client.close();
      // On a busy machine, closing may leave its last report for the next guard.
      const spools = existsSync(home.spoolFolder)
        ? readdirSync(home.spoolFolder, { withFileTypes: true })
        : [];
      for (const name of ['', ...spools.filter((it) => it.isDirectory()).map((it) => it.name)]) {
        await sendSpooled(join(home.spoolFolder, name), agent, {});
      }

      const files = await unzipped(await exported(r));
      t.match((await auditor(t, r)(files)).usage, { allowed: 2, refused: 1, gaps: { length: 0 } });
      const reports = linesOf(files['reports.ndjson']).map((line) => JSON.parse(JSON.parse(line).agentClaim));
      t.match(reports[0], { agent: 'ci', counts: [{ item: 'tool:act', digest }] });
      t.notMatch(JSON.stringify(files), 'a-private-argument');
    },
  );
}
