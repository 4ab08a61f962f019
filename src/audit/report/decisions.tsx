// One section for each decision, with its diff against what was last approved before it.
import type { VNode } from 'preact';
import { diffSnapshots } from '../../snapshot/diff/diff.js';
import type { SnapshotDiff } from '../../snapshot/diff/model.js';
import { parseSnapshot, type Digest } from '../../snapshot/snapshot.js';
import { sameTerms } from '../../snapshot/terms.js';
import { isReached, type Quorum } from '../../trust/quorum.js';
import { Ledger, type LedgerApproval } from '../ledger.js';
import type { Scope } from '../scope.js';
import type { RecordSource } from '../source.js';
import type { DecisionStep } from '../step.js';
import { Diff } from './diff.js';
import { Fact, ShortDigest, Text, Time } from './parts.js';
import { firstUses, type FirstUse } from './uses.js';
import { chosenTerms } from './words.js';

type Baseline = Pick<Quorum, 'digest' | 'terms'>;

interface Decided {
  step: DecisionStep;
  requester: string | undefined;
  /** The quorum that an approval joined. */
  quorum: Quorum<LedgerApproval> | undefined;
  baseline: Baseline | undefined;
  diff: SnapshotDiff | undefined;
  firstUse: FirstUse | undefined;
}

/** `requesters` has the position of each decision that is to be shown. */
export async function* decisionSections(
  source: RecordSource,
  scope: Scope,
  requesters: ReadonlyMap<number, string | undefined>,
): AsyncGenerator<VNode> {
  const firsts = await firstUses(source, scope);
  const ledger = new Ledger();
  const baselines = new Map<string, Baseline>();
  const kinds = ['policy', 'approval', 'rejection', 'revocation'] as const;
  for await (const step of source.steps({ kinds, server: scope.server })) {
    ledger.take(step);
    if (!('decision' in step)) continue;
    const { kind, server, digest } = step.decision;
    const baseline = baselines.get(server);
    const quorum = kind === 'approval' ? quorumJoined(ledger, step) : undefined;
    if (quorum && isReached(quorum)) baselines.set(server, { digest: quorum.digest, terms: quorum.terms });
    if (!requesters.has(step.position)) continue;
    const diff = kind === 'revocation' ? undefined : await diffOf(source, baseline, digest);
    const [requester, firstUse] = [requesters.get(step.position), firsts.get(`${server} ${digest}`)];
    yield <Decision {...{ step, requester, quorum, baseline, diff, firstUse }} />;
  }
}

function quorumJoined(
  ledger: Ledger,
  { decision, loggedAt }: DecisionStep,
): Quorum<LedgerApproval> | undefined {
  const { approved, partial } = ledger.verdict(decision.server, loggedAt, decision.digest);
  if (decision.kind !== 'approval') return undefined;
  return [...approved, ...partial].find((quorum) => sameTerms(quorum.terms, decision.terms));
}

async function diffOf(
  source: RecordSource,
  baseline: Baseline | undefined,
  digest: Digest,
): Promise<SnapshotDiff | undefined> {
  const bytes = await source.findSnapshot(digest);
  const before = baseline && {
    snapshot: parseSnapshot(await source.snapshot(baseline.digest)),
    exclude: baseline.terms.exclude,
  };
  return bytes && diffSnapshots(before, parseSnapshot(bytes));
}

function Decision({ step, requester, quorum, baseline, diff, firstUse }: Decided): VNode {
  const { decision, approver, index, position, loggedAt, policy } = step;
  const { kind, server, digest, reason, ticket, signedAt } = decision;
  return (
    <article id={`position-${position}`} class={kind}>
      <h3>
        Entry {index}: {kind} of {server}
      </h3>
      <dl>
        <Fact name="Digest">{digest ? <code>{digest}</code> : 'Every digest of the server'}</Fact>
        {kind !== 'revocation' && (
          <Fact name="Requester">
            <Text value={requester ?? 'Not recorded'} />
          </Fact>
        )}
        <Fact name="Signed">
          by {approver} at <Time at={signedAt} />; logged at <Time at={loggedAt} /> under policy{' '}
          {policy.version}
        </Fact>
        {quorum && (
          <Fact name="Approvers">
            {quorum.approvers.join(', ')} ({quorum.approvers.length} of the {quorum.needed} needed
            {!isReached(quorum) && ', so not yet approved'})
          </Fact>
        )}
        <Fact name="Reason">
          <Text value={reason} />
        </Fact>
        <Fact name="Ticket">
          <Text value={ticket ?? 'None'} />
        </Fact>
        {decision.kind === 'approval' && (
          <>
            <Fact name="Terms">
              <Text value={chosenTerms(decision.terms)} />
            </Fact>
            <Fact name="Expires">
              <Time at={decision.expiresAt} />
            </Fact>
          </>
        )}
        {digest && (
          <Fact name="First use">
            {firstUse ? (
              <>
                <Time at={firstUse.time} /> by <Text value={firstUse.agent} />, by its own claim
              </>
            ) : (
              'None in the reports that are held'
            )}
          </Fact>
        )}
        {kind !== 'revocation' && (
          <Fact name="Diff">
            {!diff ? (
              'The registry no longer holds the snapshot'
            ) : baseline ? (
              <>
                against <ShortDigest digest={baseline.digest} />, the last approved before it
              </>
            ) : (
              'Nothing was approved before, so all of it is new'
            )}
          </Fact>
        )}
      </dl>
      {diff && <Diff diff={diff} />}
    </article>
  );
}
