// What an export in CSV, OCSF or HTML tells, in the order of the log.
import { coversReport } from '../evidence/format.js';
import { RUN_SILENCE_MS } from '../limits.js';
import { ObservePeriods, type ObservePeriod } from '../observing.js';
import { coversServer, coversUse, overlaps, type Scope } from '../scope.js';
import type { RecordSource } from '../source.js';
import { ApprovedPeriods, type ApprovedPeriod } from '../approved-periods.js';
import type { DecisionStep, PolicyStep, UsageStep } from '../step.js';
import { Gaps, type Gap } from '../usage/gaps.js';
import type { ReceivedReport } from '../usage/report.js';
import type { Cursor } from './cursor.js';

export interface UseEvent {
  type: 'use';
  step: UsageStep;
  report: ReceivedReport;
  /** Which of the report's counts. */
  row: number;
  use: ReceivedReport['counts'][number];
}

export type RecordEvent =
  | { type: 'approved'; period: ApprovedPeriod }
  | { type: 'policy'; step: PolicyStep }
  | { type: 'decision'; step: DecisionStep; requester: string | undefined }
  | UseEvent
  | { type: 'observe'; period: ObservePeriod }
  | { type: 'gap'; gap: Gap };

export async function approvedPeriodsOf(source: RecordSource, scope: Scope): Promise<ApprovedPeriod[]> {
  const periods = new ApprovedPeriods(scope, source.now.getTime());
  for await (const step of source.steps({
    kinds: ['policy', 'approval', 'revocation'],
    server: scope.server,
  })) {
    periods.take(step);
  }
  return periods.finish();
}

export async function* eventsOf(
  source: RecordSource,
  scope: Scope,
  cursor?: Cursor,
): AsyncGenerator<RecordEvent> {
  const periods = scope.standing ? await approvedPeriodsOf(source, scope) : [];
  for (const period of periods) yield { type: 'approved', period };
  const backing = new Set(periods.flatMap(({ positions }) => positions));
  const start = cursor?.position ?? 0;
  // A run that fell silent just before the cursor shows its gap only after it.
  const lookBack = cursor && cursor.time - 2 * RUN_SILENCE_MS;
  const gaps = new Gaps(scope, Math.max(source.heldSince, lookBack ?? -Infinity));
  const observed = await observedFrom(source, scope, start);

  const first = lookBack === undefined ? 0 : await source.commitmentsFrom(lookBack, start);
  for await (const step of source.steps({ start: first, server: scope.server })) {
    const isNew = step.position >= start;
    if (step.kind === 'usage') yield* usesOf(source, step, isNew ? scope : undefined, gaps);
    if (step.kind === 'usage' || !isNew) continue;
    const isTold = overlaps(scope, step.loggedAt.getTime()) || backing.has(step.position);
    if (step.kind === 'policy') {
      if (isTold) yield { type: 'policy', step };
      // Beside its policy, so that a stream which goes on from a later entry has already told it.
      for (const period of observed.filter(({ policyVersion }) => policyVersion === step.policy.version))
        yield { type: 'observe', period };
    } else if (isTold && coversServer(scope, step.decision.server)) {
      yield { type: 'decision', step, requester: await requesterOf(source, step) };
    }
  }
  for (const gap of gaps.finish(source.now.getTime())) {
    if (gap.position >= start || gap.noticedAt > (cursor?.time ?? 0)) yield { type: 'gap', gap };
  }
}

async function observedFrom(source: RecordSource, scope: Scope, start: number): Promise<ObservePeriod[]> {
  const observed = new ObservePeriods(scope);
  for await (const step of source.steps({ start, kinds: ['policy'] })) observed.take(step);
  return observed.finish();
}

/** With no scope it only looks for gaps. */
export async function* usesOf(
  source: RecordSource,
  step: UsageStep,
  scope: Scope | undefined,
  gaps?: Gaps,
): AsyncGenerator<UseEvent> {
  let isHeld = false;
  for await (const { seal, text } of source.reports(step, (it) => !!scope && coversReport(scope, it))) {
    isHeld = true;
    const report = text === undefined ? undefined : (JSON.parse(text) as ReceivedReport);
    gaps?.addReport(seal, step, report?.agent);
    if (!report || !scope) continue;
    for (const [row, use] of report.counts.entries()) {
      if (coversUse(scope, use)) yield { type: 'use', step, report, row, use };
    }
  }
  gaps?.addBatch(step, isHeld);
}

async function requesterOf(source: RecordSource, { decision }: DecisionStep): Promise<string | undefined> {
  if (decision.kind === 'revocation') return undefined;
  const signed = decision.kind === 'approval' ? decision.requester : undefined;
  return signed ?? source.requester(decision.server, decision.digest);
}
