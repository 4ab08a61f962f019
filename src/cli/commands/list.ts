import type { Command } from 'commander';
import { registryOf } from '../../client/api/from-home.js';
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import { everyItem } from '../../client/api/pages.js';
import type { ApprovalSummary } from '../../client/api/types.js';
import { parseDuration } from '../../signing/duration.js';
import { isoSecond } from '../../time/text.js';
import { EXPIRY_WARNING_MS } from '../../trust/limits.js';
import { checkServerName } from '../../trust/names.js';
import { notify, print, printJson, printTable } from '../output.js';

interface Options {
  search?: string;
  expiring?: string;
  partial?: boolean;
  json?: boolean;
}

export default function list(command: Command): void {
  command
    .argument('[server]', 'only this server', checkServerName)
    .option('--search <text>', 'only servers whose name contains this')
    .option('--expiring <duration>', 'only what expires within this time, such as 14d, soonest first')
    .option('--partial', 'list instead what is signed but short of its quorum')
    .option('--json', 'print JSON')
    .action(async (server: string | undefined, { search, expiring, partial, json }: Options) => {
      const expiresBefore =
        expiring === undefined
          ? undefined
          : new Date(Date.now() + parseDuration(expiring, '--expiring') * 1000).toISOString();
      const query = {
        server,
        search,
        expiresBefore,
        state: partial ? 'partial' : 'approved',
        limit: MAX_PAGE_ITEMS,
      } as const;
      const registry = registryOf();
      const found = await everyItem((cursor) => registry.approvals({ ...query, cursor }));
      if (json) printJson(found);
      else if (found.length > 0) printApprovals(found);
      else if (server ?? search ?? expiring ?? partial) print('No approval matches.');
      else print('Nothing is approved. Start with: toolvouch capture SERVER -- COMMAND');
    });
}

function printApprovals(approvals: ApprovalSummary[]): void {
  printTable(['SERVER', 'DIGEST', 'APPROVERS', 'EXPIRES'], approvals.map(rowOf));
  const soon = approvals.filter(
    ({ state, expiresAt }) => state === 'approved' && Date.parse(expiresAt) - Date.now() < EXPIRY_WARNING_MS,
  );
  if (soon.length > 0) notify(`\n${soon.length} of these will expire soon. Sign again with: toolvouch renew`);
}

function rowOf({ server, digest, approvers, quorum, state, expiresAt }: ApprovalSummary): string[] {
  const progress = state === 'partial' ? ` (${approvers.length} of ${quorum})` : '';
  return [server, digest, approvers.join(', ') + progress, isoSecond(expiresAt)];
}
