import { Option, type Command } from 'commander';
import { registryOf } from '../../client/api/from-home.js';
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import { everyItem } from '../../client/api/pages.js';
import { REQUEST_STATES, type RequestQuery, type RequestSummary } from '../../client/api/types.js';
import { isoSecond } from '../../time/text.js';
import { checkServerName } from '../../trust/names.js';
import { notify, print, printJson, printTable } from '../output.js';

interface Options extends Pick<RequestQuery, 'search' | 'state'> {
  json?: boolean;
}

export default function requests(command: Command): void {
  command
    .argument('[server]', "only this server's", checkServerName)
    .option('--search <text>', 'only those whose server, digest or requester contains this')
    .addOption(
      new Option('--state <state>', 'which requests').choices([...REQUEST_STATES, 'any']).default('pending'),
    )
    .option('--json', 'print JSON')
    .action(async (server: string | undefined, { search, state, json }: Options) => {
      const registry = registryOf();
      const found = await everyItem((cursor) =>
        registry.requests({ server, search, state, cursor, limit: MAX_PAGE_ITEMS }),
      );
      if (json) printJson(found);
      else if (found.length > 0) printRequests(found);
      else print(state === 'pending' && !search ? 'No request waits for review.' : 'No request matches.');
    });
}

function printRequests(found: RequestSummary[]): void {
  printTable(['SERVER', 'DIGEST', 'STATE', 'FROM', 'SEEN', 'LAST SEEN'], found.map(rowOf));
  notify('\nSee what one changes with: toolvouch diff SERVER DIGEST');
}

function rowOf({
  server,
  digest,
  state,
  approvers,
  quorum,
  requester,
  source,
  count,
  lastSeenAt,
}: RequestSummary): string[] {
  const progress =
    quorum === null ? ', no approver' : approvers.length > 0 ? `, ${approvers.length} of ${quorum}` : '';
  return [
    server,
    digest,
    state === 'pending' ? state + progress : state,
    `${requester} (${source})`,
    String(count),
    isoSecond(lastSeenAt),
  ];
}
