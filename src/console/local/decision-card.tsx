import type { VNode } from 'preact';
import { formatDuration } from '../../signing/duration.js';
import { idName } from '../../snapshot/diff/names.js';
import { DEFAULT_TERMS, sameTerms } from '../../snapshot/terms.js';
import { MAX_TICKET_LENGTH } from '../../trust/limits.js';
import { MAX_SUMMARY_LENGTH } from '../limits.js';
import { DecisionForm, ReasonField } from '../parts/forms.js';
import { Text } from '../parts/text.js';
import { isApproved, pagePath } from '../review/page.js';
import type { Viewer } from '../source.js';
import type { Showing } from './desk.js';
import { offerFor, type Offer } from './term-choices.js';

/** It stands under the diff, and offers to approve only once every page of that was served. */
export function DecisionCard({
  showing: { id, review, unseenPage, offered },
  viewer,
}: {
  showing: Showing;
  viewer: Viewer;
}): VNode {
  const canApprove = unseenPage === undefined;
  return (
    <section class="card decide">
      <h2>{isApproved(review) ? 'Approve again, or with other terms' : 'Your decision'}</h2>
      {!canApprove && (
        <p>
          To approve, read <a href={pagePath(review, unseenPage)}>page {unseenPage}</a> first.
        </p>
      )}
      <DecisionForm viewer={viewer} action="approve" fields={{ showing: id }}>
        {canApprove && <TermFields {...offerFor(review)} />}
        <div class="fields">
          <ReasonField label="Reason, for the log" value={offered?.reason} />
          <label class="field">
            Ticket (optional)
            <input type="text" name="ticket" value={offered?.ticket} maxLength={MAX_TICKET_LENGTH} />
          </label>
        </div>
        <div class="actions">
          {/* Enter presses a form's first button. This one is off, so that typing a reason decides nothing. */}
          <button disabled hidden />
          {canApprove && <button class={offered ? 'primary delayed' : 'primary'}>Approve</button>}
          {!isApproved(review) && (
            <button class="danger" formAction="reject">
              Reject
            </button>
          )}
          <button formAction="skip" formNoValidate>
            Skip
          </button>
          <span class="muted">The next request opens afterwards.</span>
        </div>
      </DecisionForm>
    </section>
  );
}

function TermFields({ terms, from, excludable, allowable }: Offer): VNode {
  const isDefault = sameTerms({ ...terms, exclude: [] }, DEFAULT_TERMS);
  const { onDrift, match, refresh } = terms;
  return (
    <>
      <details open={terms.exclude.length > 0}>
        <summary>Exclude items</summary>
        <p class="muted">An excluded item is hidden from the model and refused. Changed items come first.</p>
        <Ticks name="exclude" label="Items to exclude" ids={excludable} ticked={terms.exclude} />
      </details>
      <details open={!isDefault}>
        <summary>
          Terms and expiry{' '}
          {!isDefault && (
            <span class="muted">
              <Text value={from} />
            </span>
          )}
        </summary>
        <div class="fields">
          <label class="field">
            Expires after
            <input type="text" name="expires" placeholder="Default: up to 90d" />
          </label>
          <label class="field">
            On drift
            <select name="onDrift" value={onDrift}>
              <option value="halt">Halt the server</option>
              <option value="isolate">Isolate the items</option>
            </select>
          </label>
          <label class="field">
            A missing item
            <select name="match" value={match}>
              <option value="subset">Passes</option>
              <option value="exact">Is drift</option>
            </select>
          </label>
          <label class="field">
            Refresh: full, lists or 30s
            <input
              type="text"
              name="refresh"
              required
              value={typeof refresh === 'number' ? formatDuration(refresh) : refresh}
            />
          </label>
        </div>
        <p class="muted">Also allow these, which an approval does not pin:</p>
        <Ticks name="allow" label="What to allow unpinned" ids={allowable} ticked={terms.allow} />
        <label class="field">
          Other methods to allow
          <input type="text" name="methods" />
        </label>
      </details>
    </>
  );
}

function Ticks({
  name,
  label,
  ids,
  ticked,
}: {
  name: string;
  label: string;
  ids: string[];
  ticked: string[];
}): VNode {
  const chosen = new Set(ticked);
  return (
    <div class="ticks" role="group" aria-label={label}>
      {ids.map((id, place) => (
        <label>
          <input type="checkbox" name={name} value={place} checked={chosen.has(id)} />
          <Text value={idName(id)} max={MAX_SUMMARY_LENGTH} />
        </label>
      ))}
    </div>
  );
}
