import { NOT_COMPARED, type Review } from '../../signing/review.js';
import { diffSnapshots } from '../../snapshot/diff/diff.js';
import { timeText } from '../../time/text.js';
import { citations } from '../../trust/revocation.js';
import { printDiff } from '../diff/terminal.js';
import { print } from '../output.js';
import { printField, quorumText } from './wording.js';

/** The facts come after the diff, so that they are still on the screen when the approver is asked. */
export function printReview({ status, digest, snapshot, baseline, others, request }: Review): void {
  printDiff(diffSnapshots(baseline, snapshot, others));
  print();
  printField('Server', status.server);
  printField('Digest', digest);
  printField(
    'Baseline',
    baseline ? `${baseline.digest}, whose approval ${baseline.expired ? 'has expired' : 'stands'}` : 'none',
  );
  if (!others) printField('Labels', NOT_COMPARED);
  if (request) printField('Request', `${request.state}, from ${request.requester} (the registry's claim)`);
  const { approved, partial } = status.verdict;
  for (const quorum of [...approved, ...partial]) {
    if (quorum.digest === digest) printField('Signed by', quorumText(quorum));
  }
  const inScope = citations(status.revocations, digest);
  for (const { id, statement } of status.revocations) {
    if (!statement || !inScope.includes(id)) continue;
    const scope = statement.digest ? 'this digest' : 'the whole server';
    printField('Revoked', `${scope}, at ${timeText(statement.signedAt)}: ${statement.reason}`);
  }
}
