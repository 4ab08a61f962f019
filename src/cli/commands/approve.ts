import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { draftApproval } from '../../signing/drafts.js';
import { parseDuration } from '../../signing/duration.js';
import { loadReview, type Review } from '../../signing/review.js';
import { digestPrefix } from '../../signing/subject.js';
import { chooseTerms, termsOf, type TermChoices } from '../../signing/terms.js';
import { isDigest } from '../../snapshot/snapshot.js';
import { sameTerms, type Terms } from '../../snapshot/terms.js';
import { timeText } from '../../time/text.js';
import { UsageError } from '../../trust/errors.js';
import { checkCanConfirm } from '../prompts.js';
import { repeated } from '../repeated.js';
import { printReview } from '../signing/show-review.js';
import { addSignOptions, signAndSubmit, type SignOptions } from '../signing/sign-options.js';
import { printField, termsText } from '../signing/wording.js';

type Options = SignOptions & TermChoices & { expires?: string; termsOf?: string };

export default function (command: Command): void {
  addSignOptions(command)
    .argument('<server>', "the server's name in the registry")
    .argument('<digest>', "the snapshot's digest; without --yes, its start is enough")
    .option('--expires <duration>', "how long it lasts (default: 90d, or the policy's most if that is less)")
    .option('--exclude <item>', 'hide and refuse an item, such as tool:NAME (repeatable)', repeated)
    .option('--on-drift <halt|isolate>', 'stop the server, or only the changed items (default: halt)')
    .option('--match <subset|exact>', 'whether a missing item is drift too (default: subset)')
    .option('--refresh <full|lists|duration>', 'what is checked before a dispatch (default: full)')
    .option('--allow <what>', 'sampling, live-resources, prompt:NAME or method:NAME (repeatable)', repeated)
    .option('--terms-of <approver>', 'start from the terms that this approver signed')
    .action(approve);
}

async function approve(server: string, digest: string, options: Options): Promise<void> {
  checkCanConfirm(options.yes);
  // The registry completes a prefix, and could have searched out other bytes whose digest starts the same.
  if (!isDigest(digestPrefix(digest)) && options.yes) {
    throw new UsageError(
      'With --yes, give the whole digest, as `toolvouch capture` or `toolvouch diff` printed it.',
    );
  }
  const seconds = options.expires === undefined ? undefined : parseDuration(options.expires, '--expires');
  const home = new Home();
  const review = await loadReview(home, server, digest);
  const terms = chooseTerms(
    review,
    options,
    options.termsOf === undefined ? undefined : termsOf(review, options.termsOf),
  );
  const approval = draftApproval(review, { reason: options.reason, ticket: options.ticket, terms, seconds });
  printReview(review);
  printField('Terms', termsText(terms));
  printField('Expires', timeText(approval.expiresAt));
  printField('Reason', approval.reason);
  if (approval.ticket) printField('Ticket', approval.ticket);
  noteOtherTerms(review, terms);
  await signAndSubmit(home, review.status, approval, options);
}

function noteOtherTerms({ status: { verdict }, digest }: Review, terms: Terms): void {
  const waiting = verdict.partial.filter((quorum) => quorum.digest === digest);
  const others = waiting.length > 0 ? waiting : verdict.approved.slice(0, 1);
  const [other] = others;
  if (!other || others.some((quorum) => sameTerms(quorum.terms, terms))) return;
  const difference =
    waiting.length > 0
      ? 'Only approvals with equal terms make a quorum.'
      : `The last approval has other terms (${termsText(other.terms)}).`;
  printField('Note', `${difference} To sign those, use --terms-of ${other.approvers[0] ?? ''}.`);
}
