// One page with no script and no link to anything outside it. It is written a row at a time.
import type { ComponentChild, VNode } from 'preact';
import { render } from 'preact-render-to-string';
import { parseCheckpoint } from '../../log/checkpoint.js';
import { clip } from '../../snapshot/diff/names.js';
import { cellTimeText } from '../../time/text.js';
import type { ObservePeriod } from '../observing.js';
import { describeScope, standingScope, type Scope } from '../scope.js';
import type { RecordSource } from '../source.js';
import type { DecisionStep, PolicyStep } from '../step.js';
import type { Gap } from '../usage/gaps.js';
import { decisionSections } from './decisions.js';
import { eventsOf, approvedPeriodsOf } from './events.js';
import { Fact, ShortDigest, Text, Time } from './parts.js';
import { STYLE } from './style.js';
import { UseTotals } from './uses.js';
import { ENDINGS, gapText, OBSERVE_TEXT, policyText } from './words.js';

const SUMMARY_LENGTH = 400;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

type Cells = ComponentChild[];

export async function* htmlText(source: RecordSource, scope: Scope): AsyncGenerator<string> {
  const title = `MCP server approvals at ${source.policy.organisation}`;
  yield `<!doctype html><html lang="en">${render(<Head title={title} />)}<body><main>`;
  yield render(<Summary {...{ title, source, scope }} />);
  yield* approvedSection(source, scope);

  const requesters = new Map<number, string | undefined>();
  const totals = new UseTotals();
  const observed: ObservePeriod[] = [];
  const gaps: Gap[] = [];
  async function* timeline(): AsyncGenerator<Cells> {
    for await (const event of eventsOf(source, scope)) {
      if (event.type === 'use') totals.add(event);
      if (event.type === 'observe') observed.push(event.period);
      if (event.type === 'gap') gaps.push(event.gap);
      if (event.type === 'decision') requesters.set(event.step.position, event.requester);
      if (event.type === 'decision' || event.type === 'policy') yield timelineCells(event.step);
    }
  }
  yield* section(
    'Timeline',
    "The numbers skip the log's commitments to agents' reports, and whatever this report does not cover.",
    ['Logged', 'Entry', 'Server', 'Digest', 'Signed by', 'What it says'],
    timeline(),
  );
  if (observed.length > 0) {
    const rows = observed.map((it) => [
      it.servers,
      <Time at={it.from} />,
      <Time at={it.until} />,
      it.policyVersion,
    ]);
    yield* section('Observe mode', OBSERVE_TEXT, ['Servers', 'From', 'Until', 'Policy'], rows);
  }
  yield* useSections(totals, gaps);
  yield `<h2>Decisions</h2>${requesters.size === 0 ? '<p>None.</p>' : ''}`;
  for await (const decision of decisionSections(source, scope, requesters)) yield `${render(decision)}\n`;
  yield '<p class="muted">End of the report.</p></main></body></html>\n';
}

function Head({ title }: { title: string }): VNode {
  return (
    <head>
      <meta charset="utf-8" />
      <meta http-equiv="Content-Security-Policy" content={POLICY} />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>{title}</title>
      <style dangerouslySetInnerHTML={{ __html: STYLE }} />
    </head>
  );
}

function Summary({ title, source, scope }: { title: string; source: RecordSource; scope: Scope }): VNode {
  const checkpoint = parseCheckpoint(source.checkpoints.at(-1) ?? '');
  return (
    <>
      <h1>{title}</h1>
      <dl>
        <Fact name="Covers">{describeScope(scope)}</Fact>
        <Fact name="Exported">
          <Time at={source.now} />. Every time is in UTC.
        </Fact>
        <Fact name="Checkpoint">
          {checkpoint?.origin}, size {checkpoint?.size}, root <code>{checkpoint?.root}</code>
        </Fact>
      </dl>
      <p class="muted">
        This page is the registry's account, and is not signed. The proof is the evidence export, which{' '}
        <code>toolvouch audit</code> verifies.
      </p>
    </>
  );
}

async function* approvedSection(source: RecordSource, scope: Scope): AsyncGenerator<string> {
  const { from, to } = standingScope(scope, source.now.getTime());
  const periods = await approvedPeriodsOf(source, scope);
  const when =
    from === to ? `at ${cellTimeText(to)}` : `between ${cellTimeText(from)} and ${cellTimeText(to)}`;
  function* rows(): Generator<Cells> {
    for (const it of periods) {
      const held =
        from === to
          ? []
          : [
              <Time at={it.from} />,
              <>
                <Time at={it.until} /> ({ENDINGS[it.ending]})
              </>,
            ];
      yield [
        it.server,
        <ShortDigest {...it} />,
        it.approvers.join(', '),
        it.needed,
        it.policyVersion,
        ...held,
      ];
    }
  }
  const heading = [
    'Server',
    'Digest',
    'Approvers',
    'Quorum',
    'Policy',
    ...(from === to ? [] : ['From', 'Until']),
  ];
  yield* section(`Approved ${when}`, '', heading, rows());
}

async function* useSections(totals: UseTotals, gaps: Gap[]): AsyncGenerator<string> {
  const more = totals.unlisted > 0 ? ` ${totals.unlisted} more uses are in the CSV export only.` : '';
  yield* section(
    'Use, as the agents claim it',
    `Nobody has verified these counts, and a server that runs without a guard reports nothing.${more}`,
    ['Server', 'Digest', 'Agent', 'Outcome', 'Count', 'First', 'Last'],
    totals
      .rows()
      .map((it) => [
        it.server,
        <ShortDigest {...it} />,
        <Text value={it.agent} />,
        it.outcome,
        it.count,
        <Time at={it.from} />,
        <Time at={it.to} />,
      ]),
  );
  yield* section(
    "Gaps in the agents' reports",
    '',
    ['From', 'To', 'Server', 'Agent', 'Cause'],
    gaps.map((gap) => [
      <Time at={gap.from} />,
      <Time at={gap.to} />,
      gap.server ?? 'any',
      <Text value={gap.agent ?? '–'} />,
      gapText(gap),
    ]),
  );
}

function timelineCells(step: PolicyStep | DecisionStep): Cells {
  const name = `${step.index} ${step.kind}`;
  const [entry, server, digest, signer, text] =
    step.kind === 'policy'
      ? [name, '–', null, 'the root keys', policyText(step)]
      : [
          <a href={`#position-${step.position}`}>{name}</a>,
          step.decision.server,
          step.decision.digest,
          step.approver,
          clip(step.decision.reason, SUMMARY_LENGTH),
        ];
  return [
    <Time at={step.loggedAt} />,
    entry,
    server,
    <ShortDigest digest={digest} />,
    <span class="name">{signer}</span>,
    <Text value={text} />,
  ];
}

async function* section(
  title: string,
  note: string,
  heading: string[],
  rows: AsyncIterable<Cells> | Iterable<Cells>,
): AsyncGenerator<string> {
  yield render(
    <>
      <h2>{title}</h2>
      {note && <p class="muted">{note}</p>}
    </>,
  );
  let isEmpty = true;
  for await (const cells of rows) {
    if (isEmpty)
      yield `<table>${render(
        <thead>
          <tr>
            {heading.map((name) => (
              <th>{name}</th>
            ))}
          </tr>
        </thead>,
      )}<tbody>`;
    isEmpty = false;
    yield `${render(
      <tr>
        {cells.map((cell) => (
          <td>{cell}</td>
        ))}
      </tr>,
    )}\n`;
  }
  yield isEmpty ? '<p>None.</p>' : '</tbody></table>';
}
