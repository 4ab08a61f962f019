import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { loadReview } from '../../signing/review.js';
import { diffSnapshots } from '../../snapshot/diff/diff.js';
import { printJson } from '../output.js';
import { printReview } from '../signing/show-review.js';
import { printField } from '../signing/wording.js';

export default function (command: Command): void {
  command
    .argument('<server>', "the server's name in the registry")
    .argument('[digest]', 'a digest, or its start (default: the newest request)')
    .option('--all', 'show every item whole, with no baseline')
    .option('--json', 'print JSON')
    .action(diff);
}

async function diff(
  server: string,
  wanted: string | undefined,
  options: { all?: boolean; json?: boolean },
): Promise<void> {
  const review = await loadReview(new Home(), server, wanted);
  const baseline = options.all ? undefined : review.baseline;
  const { digest, snapshot, alsoWaiting } = review;
  if (options.json) {
    printJson({
      server,
      digest,
      baseline: baseline?.digest ?? null,
      diff: diffSnapshots(baseline, snapshot, review.others),
      comparedWithOtherServers: review.others !== undefined,
    });
    return;
  }
  printReview({ ...review, baseline });
  if (alsoWaiting.length > 0)
    printField('Waiting', `${alsoWaiting.length} more for this server: see \`toolvouch requests\``);
}
