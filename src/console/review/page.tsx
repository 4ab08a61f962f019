import type { ComponentChildren, VNode } from 'preact';
import type { Change } from '../../snapshot/diff/model.js';
import { countsLine } from '../../snapshot/diff/names.js';
import { timeText } from '../../time/text.js';
import { MAX_SUMMARY_ENTRIES } from '../limits.js';
import { Revoke } from '../parts/forms.js';
import { Layout } from '../parts/layout.js';
import { Text } from '../parts/text.js';
import { Badge, DigestLink, ServerLink } from '../parts/values.js';
import { reviewPath, withQuery } from '../paths.js';
import type { ShownReview, Viewer } from '../source.js';
import { ChangeCard } from './change.js';
import { Facts, Findings, Scope } from './facts.js';

export interface PagePosition {
  page: number;
  pages: number;
}

interface Props {
  viewer: Viewer;
  review: ShownReview;
  /** Those of this page. */
  changes: Change[];
  position: PagePosition;
  children: ComponentChildren;
}

export function pagePath(review: ShownReview, page: number): string {
  return withQuery(reviewPath(review), {
    whole: review.whole ? 1 : undefined,
    page: page > 1 ? page : undefined,
  });
}

export function isApproved({ approvals }: ShownReview): boolean {
  return approvals.some(({ state }) => state === 'approved');
}

export function ReviewPage({ viewer, review, changes, position, children }: Props): VNode {
  const { server, digest, diff, baseline, whole } = review;
  return (
    <Layout viewer={viewer} section="requests" title={`Review ${server}`}>
      <div class="heading">
        <div>
          <h1>
            <ServerLink server={server} /> <State review={review} />
          </h1>
          <p class="digest muted">{digest}</p>
        </div>
        <div class="actions">
          {(baseline ?? whole) && (
            <a class="button" href={pagePath({ ...review, whole: !whole }, 1)}>
              {whole ? 'Show changes only' : 'Show every item'}
            </a>
          )}
          <a class="button" href={`snapshots/${digest}`}>
            Download snapshot
          </a>
        </div>
      </div>
      {!isApproved(review) &&
        review.revocations.slice(-MAX_SUMMARY_ENTRIES).map((revocation) => (
          <p class="notice bad">
            {revocation.digest === null ? 'The whole server' : 'This digest'} was revoked at{' '}
            {timeText(revocation.signedAt)}: <Text value={revocation.reason} />
          </p>
        ))}
      <div class="review">
        <div class="side">
          <Findings review={review} />
          <Scope diff={diff} />
          <Facts review={review} />
        </div>
        <div class="changes">
          <div class="summary">
            <h2>Items: {countsLine(diff)}</h2>
            <span class="muted">
              {baseline && !whole ? (
                <>
                  against the {baseline.expired && 'expired '}approval of{' '}
                  <DigestLink server={server} digest={baseline.digest} />
                </>
              ) : (
                'shown whole, with no baseline'
              )}
            </span>
          </div>
          {changes.map((change) => (
            <ChangeCard change={change} />
          ))}
          {changes.length === 0 && <p class="card empty">Nothing differs from that approval.</p>}
          <Pages review={review} {...position} />
          {children}
          {review.approvals.length > 0 && <Revoke {...{ viewer, server, digest }} />}
        </div>
      </div>
    </Layout>
  );
}

function State({ review }: { review: ShownReview }): VNode {
  if (isApproved(review)) return <Badge tone="good">Approved</Badge>;
  if (review.approvals.length > 0) return <Badge tone="warn">Short of quorum</Badge>;
  if (review.ended) return <Badge tone="bad">{review.ended === 'revoked' ? 'Revoked' : 'Expired'}</Badge>;
  if (review.request?.state === 'rejected') return <Badge tone="bad">Rejected</Badge>;
  return (
    <Badge tone="warn">{review.request?.state === 'pending' ? 'Waiting for review' : 'Not approved'}</Badge>
  );
}

function Pages({ review, page, pages }: PagePosition & { review: ShownReview }): VNode | null {
  if (pages === 1) return null;
  return (
    <nav class="pager" aria-label="Pages of the diff">
      <span class="muted">
        Page {page} of {pages}
      </span>
      {page > 1 && (
        <a class="button" rel="prev" href={pagePath(review, page - 1)}>
          Previous page
        </a>
      )}
      {page < pages && (
        <a class="button primary" rel="next" href={pagePath(review, page + 1)}>
          Next page
        </a>
      )}
    </nav>
  );
}
