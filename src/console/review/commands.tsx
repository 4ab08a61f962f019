import type { VNode } from 'preact';
import { DEFAULT_TERMS, sameTerms } from '../../snapshot/terms.js';
import { Command } from '../parts/values.js';
import type { ShownReview, Viewer } from '../source.js';
import { isApproved } from './page.js';

/** What the registry offers in place of buttons: it never serves code that touches a key. */
export function DecisionCommands({ review, viewer }: { review: ShownReview; viewer: Viewer }): VNode | null {
  if (viewer.role === 'auditor' || isApproved(review)) return null;
  const subject = `${review.server} ${review.digest}`;
  const { signedTerms } = review;
  const isDefault = sameTerms(signedTerms?.terms ?? DEFAULT_TERMS, DEFAULT_TERMS);
  const terms = isDefault ? '' : ` --terms-of ${signedTerms?.approvers[0] ?? ''}`;
  return (
    <section class="card decide">
      <h2>Decide on your own machine</h2>
      <p class="muted">
        Your key never reaches the registry. The command checks the snapshot and shows this diff again.
      </p>
      <Command line={`toolvouch approve ${subject}${terms} --reason TEXT`} />
      <Command line={`toolvouch reject ${subject} --reason TEXT`} />
      <p class="muted">
        To decide with buttons, and go through the whole queue, run <code>toolvouch review</code>.
      </p>
    </section>
  );
}
