import type { ComponentChildren, VNode } from 'preact';
import { NOT_COMPARED } from '../../signing/review.js';
import { LABELS } from '../../snapshot/diff/labels/label.js';
import type { SnapshotDiff } from '../../snapshot/diff/model.js';
import { counted, idName, someOf, UNCAPTURED_BECAUSE } from '../../snapshot/diff/names.js';
import { slot } from '../../snapshot/slots.js';
import { MAX_SUMMARY_ENTRIES, MAX_SUMMARY_LENGTH } from '../limits.js';
import { Expiry, Origin } from '../parts/tables.js';
import { Text } from '../parts/text.js';
import { Ago, Quorum, TermsLine } from '../parts/values.js';
import type { ShownReview } from '../source.js';

function Panel({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="card panel">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function Fact({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Entries({ lines }: { lines: string[] }): VNode {
  return (
    <ul class="entries">
      {lines.slice(0, MAX_SUMMARY_ENTRIES).map((line) => (
        <li>
          <Text value={line} max={MAX_SUMMARY_LENGTH} />
        </li>
      ))}
      {lines.length > MAX_SUMMARY_ENTRIES && (
        <li>and {lines.length - MAX_SUMMARY_ENTRIES} more in the snapshot</li>
      )}
    </ul>
  );
}

export function Findings({ review }: { review: ShownReview }): VNode {
  const { findings } = review.diff;
  return (
    <Panel title="Read with care">
      {findings.map(({ kind, ids }) => (
        <div class={`finding ${LABELS[kind].grave ? 'bad' : 'warn'}`}>
          <strong>{LABELS[kind].title}</strong>
          <p>{LABELS[kind].advice}</p>
          <code>
            <Text value={someOf(ids.map(idName))} />
          </code>
        </div>
      ))}
      {!review.comparedWithOtherServers && (
        <div class="finding warn">
          <strong>Not checked</strong>
          <p>{NOT_COMPARED} Reload to try again.</p>
        </div>
      )}
      {findings.length === 0 && <p class="muted">No label fired. That proves nothing: read the changes.</p>}
    </Panel>
  );
}

/** What an approval takes in besides the items. */
export function Scope({ diff }: { diff: SnapshotDiff }): VNode {
  return (
    <>
      <Panel title="Launch">
        {diff.launch === null ? (
          <p class="muted">None: the application starts the server, and the proxy will not.</p>
        ) : (
          <Entries lines={[diff.launch]} />
        )}
      </Panel>
      {diff.slots.length > 0 && (
        <Panel title="Slots">
          <p class="muted">Each machine fills these with its own value.</p>
          <Entries lines={diff.slots.map(({ name, ids }) => `${slot(name)} in ${someOf(ids.map(idName))}`)} />
        </Panel>
      )}
      {diff.uncaptured.length > 0 && (
        <Panel title="Not captured, and so excluded">
          <Entries
            lines={diff.uncaptured.map(({ id, cause }) => `${idName(id)}: ${UNCAPTURED_BECAUSE[cause]}`)}
          />
        </Panel>
      )}
    </>
  );
}

export function Facts({ review: { request, approvals, quorum } }: { review: ShownReview }): VNode {
  return (
    <div class="standing">
      <Panel title="Approvals">
        {approvals.map((approval) => (
          <dl class="facts">
            <Fact name="Signed">
              <Quorum {...approval} />
            </Fact>
            <Fact name="Terms">
              <TermsLine {...approval} />
            </Fact>
            <Fact name="Expires">
              <Expiry {...approval} />
            </Fact>
          </dl>
        ))}
        {approvals.length === 0 && quorum !== undefined && <Quorum approvers={[]} quorum={quorum} />}
        {quorum === undefined && <p>No rule of the policy names this server, so nobody can approve it.</p>}
      </Panel>
      {request && (
        <Panel title="Request, as claimed">
          <dl class="facts">
            <Fact name="Origin">
              <Origin {...request} />
            </Fact>
            <Fact name="Filed by">
              <Text value={request.requester} />
            </Fact>
            <Fact name="Seen">{counted(request.count, 'time')}</Fact>
            <Fact name="First">
              <Ago time={request.firstSeenAt} />
            </Fact>
            <Fact name="Last">
              <Ago time={request.lastSeenAt} />
            </Fact>
          </dl>
        </Panel>
      )}
    </div>
  );
}
