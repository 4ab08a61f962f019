import { Option, type Command } from 'commander';
import { registryOf } from '../../client/api/from-home.js';
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import { everyItem } from '../../client/api/pages.js';
import { REQUEST_STATES, type RequestQuery, type RequestSummary } from '../../client/api/types.js';
import { checkServerName } from '../../trust/names.js';
import { print, printJson, printTable } from '../output.js';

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
      if (json) return printJson(found);
      if (found.length === 0)
        return print(state === 'pending' && !search ? 'No request waits for review.' : 'No request matches.');
      printTable(['SERVER', 'DIGEST', 'STATE', 'FROM', 'SEEN', 'LAST SEEN'], found.map(rowOf));
      if (state === 'pending') print('\nReview one with: toolvouch diff SERVER DIGEST');
    });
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
    lastSeenAt.replace(/\.\d+/, ''),
  ];
}
