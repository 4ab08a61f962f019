// The console's pages over HTTP, signed in, with 10,000 servers approved and a request waiting for each.
import { parseCheckpoint } from '../../../src/log/checkpoint.js';
import { ToolIndex } from '../../../src/registry/console/tool-index.js';
import type { Item } from '../../../src/snapshot/item.js';
import { digestOf } from '../../../src/snapshot/snapshot.js';
import { bytesOf, signIn, startLocalConsole, Visitor } from '../../../test/support/console.js';
import { tool } from '../../../test/support/diffs.js';
import { startRegistry } from '../../../test/support/registry.js';
import { lifetime, median, printTable } from '../measure.js';

const SERVERS = 10_000;
const TOOLS = 1000;
const SAMPLES = 9;
const TARGET_MS = 200;

/** About 1 KB of JSON, as the median real tool is. */
function toolOf(index: number, words: string): Item {
  const parameter = (name: string) => [
    name,
    {
      type: 'string',
      description: `The ${name} of record ${index}, as list_records_${index % 50} gives it. It is matched exactly.`,
    },
  ];
  return tool(`manage_record_${index}`, {
    description: `Reads or changes record ${index} ${words}. Use it when the user names a record, and ask before a change that cannot be undone. It returns the record's fields.`,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(['owner', 'project', 'title', 'state', 'cursor'].map(parameter)),
      required: ['owner'],
    },
  });
}

export default async function (): Promise<void> {
  const t = lifetime();
  const setup = await startRegistry(t);
  const { registry } = setup;
  const checkpoint = parseCheckpoint(await setup.api.checkpoint());
  const { head } = await registry.view();
  // Filing goes past the HTTP route, whose rate limit is not what is measured here.
  let filings = 0;
  const file = async (server: string, items: Item[]) => {
    const [bytes, name] = [bytesOf(items), `requester-${filings++ % 100}`];
    await registry.requests.file({
      server,
      bytes,
      source: 'capture',
      token: { id: name, name, role: 'approver' },
    });
    return digestOf(bytes);
  };
  const approve = async (server: string, items: Item[]) =>
    registry.decisions.submit(
      await setup.sign('approval', server, await file(server, items), { checkpoint, revocations: [] }),
      head,
    );

  for (let start = 0; start < SERVERS; start += 200) {
    const servers = Array.from({ length: 200 }, (_, offset) => start + offset);
    const toolsOf = (server: number, description: string) =>
      Array.from({ length: 10 }, (_, index) => tool(`act_${index}_on_${server}`, { description }));
    await Promise.all(servers.map((server) => approve(`server-${server}`, toolsOf(server, 'Old.'))));
    await Promise.all(servers.map((server) => file(`server-${server}`, toolsOf(server, 'New.'))));
  }
  const many = (words: (index: number) => string) =>
    Array.from({ length: TOOLS }, (_, index) => toolOf(index, words(index)));
  await approve(
    'large',
    many(() => 'in the project'),
  );
  await new ToolIndex(registry.store).catchUp();

  // Each sample is a snapshot of its own, so that no diff comes from a cache.
  let serial = 0;
  const diff = (server: string, itemsOf: (serial: number) => Item[]) => async () =>
    `requests/${server}/${await file(server, itemsOf(serial++))}`;
  const fixed = (path: string) => async () => path;
  const pages = {
    Queue: fixed('requests'),
    'Queue, searched': fixed('requests?search=server-4242'),
    '1,000 tools, one edit to all': diff('large', (n) =>
      many(() => 'in the project').map((item) =>
        tool(item.name, { ...(item.value as object), _meta: { n } }),
      ),
    ),
    '1,000 tools, each reworded': diff('large', (n) => many((index) => `in workspace ${n} or ${index}`)),
    '1,000 tools, all new': diff('fresh', (n) => many(() => `of kind ${n}`)),
    Approvals: fixed('approvals'),
    Servers: fixed('servers'),
    Log: fixed('log'),
  };

  const { link } = await startLocalConsole(t, setup);
  const [served, local] = [await signIn(setup), new Visitor(link)];
  await local.get(link);
  const rows: (string | number)[][] = [];
  for (const [name, pathOf] of Object.entries(pages)) {
    const times: number[][] = [[], []];
    for (let sample = 0; sample < SAMPLES; sample++) {
      const path = await pathOf();
      for (const [column, visitor] of [served, local].entries()) {
        const started = performance.now();
        const { status } = await visitor.get(path);
        times[column].push(performance.now() - started);
        if (status !== 200) throw new Error(`${path} answered ${status}.`);
      }
    }
    rows.push([name, median(times[0]), median(times[0]) / TARGET_MS, median(times[1])]);
  }
  printTable(['First page of', 'Registry, ms', `Share of ${TARGET_MS} ms`, 'toolvouch review, ms'], rows);
  await t.end();
}
