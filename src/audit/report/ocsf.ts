// Events of the Open Cybersecurity Schema Framework. What it has no field for is under `unmapped`.
import manifest from '../../../package.json' with { type: 'json' };
import { counted } from '../../snapshot/diff/names.js';
import type { RecordSource } from '../source.js';
import type { DecisionStep, PolicyStep, Step } from '../step.js';
import { formatCursor, type Cursor } from './cursor.js';
import type { RecordEvent, UseEvent } from './events.js';
import { ENDINGS, gapText, OBSERVE_TEXT, outcomeText, policyText } from './words.js';

const VERSION = '1.5.0';
const CLASSES = {
  entity: { class_uid: 3004, class_name: 'Entity Management', category_uid: 3 },
  api: { class_uid: 6003, class_name: 'API Activity', category_uid: 6 },
  finding: { class_uid: 2004, class_name: 'Detection Finding', category_uid: 2 },
};
const SEVERITY = { informational: 1, low: 2, medium: 3, high: 4, critical: 5 };
const OTHER = 99;
const ACTIVITIES = {
  approval: [8, 'Enable'],
  revocation: [9, 'Disable'],
  rejection: [OTHER, 'Reject'],
} as const;
const FINDINGS: Partial<Record<string, { title: string; severity_id: number }>> = {
  changed: { title: "A server's metadata drifted from its approval", severity_id: SEVERITY.high },
  forked: { title: 'The registry showed a guard two histories of its log', severity_id: SEVERITY.critical },
};

interface Draft {
  kind: keyof typeof CLASSES;
  /** The same in every export, so that a SIEM can drop repeats. */
  uid: string;
  activity: readonly [id: number, name: string];
  time: number;
  unmapped: object;
  [field: string]: unknown;
}

export async function* ocsfText(
  events: AsyncIterable<RecordEvent>,
  source: RecordSource,
  cursor: Cursor | undefined,
): AsyncGenerator<string> {
  const product = { name: 'toolvouch', vendor_name: 'toolvouch', version: manifest.version };
  const shared = { version: VERSION, product, tenant_uid: source.policy.organisation };
  let resume: { position: number; text: string | undefined } | undefined;
  for await (const event of events) {
    const step = 'step' in event ? event.step : undefined;
    if (step && step.position !== resume?.position) {
      const { position } = step;
      const before = await source.statementAt(position - 1);
      resume = { position, text: before && formatCursor({ position, time: cursor?.time ?? 0 }, before) };
    }
    for (const { kind, uid, activity, unmapped, ...fields } of draftsOf(event)) {
      const [activity_id, activity_name] = activity;
      yield `${JSON.stringify(
        {
          ...CLASSES[kind],
          ...{ activity_id, activity_name, type_uid: CLASSES[kind].class_uid * 100 + activity_id },
          severity_id: SEVERITY.informational,
          ...fields,
          metadata: {
            ...shared,
            uid,
            log_name: step?.policy.log.origin,
            logged_time: step?.loggedAt.getTime(),
          },
          unmapped: { ...unmapped, entry: step?.index, cursor: resume?.text },
        },
        wellFormed,
      )}\n`;
    }
  }
}

/** Some SIEMs drop a whole batch for half a surrogate pair. */
function wellFormed(_: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed() : value;
}

function draftsOf(event: RecordEvent): Draft[] {
  switch (event.type) {
    case 'policy':
      return [policyDraft(event.step)];
    case 'decision':
      return [decisionDraft(event.step, event.requester)];
    case 'use':
      return useDrafts(event);
    case 'approved': {
      const { server, digest, from, until, ending, positions, ...rest } = event.period;
      return [
        {
          ...{
            kind: 'entity',
            uid: `approved-${positions.join('-')}-${from}`,
            activity: [OTHER, 'Approved'],
          },
          ...{ time: from, start_time: from, end_time: until, entity: serverEntity(server, digest) },
          message: `${server} was approved by ${rest.approvers.join(', ')}; then: ${ENDINGS[ending]}.`,
          unmapped: { source: 'signed', ...rest },
        },
      ];
    }
    case 'observe': {
      const { servers, from, until, policyVersion } = event.period;
      return [
        {
          ...{
            kind: 'entity',
            uid: `observe-${policyVersion}-${servers}-${until}`,
            activity: [OTHER, 'Observe'],
          },
          ...{ time: from, start_time: from, end_time: until, entity: serverEntity(servers, null) },
          ...{
            severity_id: SEVERITY.low,
            message: OBSERVE_TEXT,
            unmapped: { source: 'signed', policyVersion },
          },
        },
      ];
    }
    case 'gap': {
      const { id, cause, server, agent, from, to, noticedAt } = event.gap;
      const uid = `gap-${id}`;
      const title = "A gap in the agents' reports";
      return [
        {
          ...{
            kind: 'finding',
            uid,
            activity: [1, 'Create'],
            time: noticedAt,
            start_time: from,
            end_time: to,
          },
          severity_id: cause === 'expired' ? SEVERITY.informational : SEVERITY.low,
          ...{ message: gapText(event.gap), finding_info: { uid, title, types: ['gap'] } },
          resources: server && [{ name: server, type: 'MCP server' }],
          unmapped: { source: 'derived', cause, agent },
        },
      ];
    }
  }
}

function policyDraft(step: PolicyStep): Draft {
  const { organisation, version, expiresAt } = step.policy;
  return {
    ...signed(step),
    activity: version === 1 ? [1, 'Create'] : [3, 'Update'],
    message: policyText(step),
    entity: { name: organisation, type_id: 5, type: 'Policy', version: String(version) },
    unmapped: { source: 'signed', expiresAt },
  };
}

function decisionDraft(step: DecisionStep, requester: string | undefined): Draft {
  const { decision, approver, policy } = step;
  const { kind, server, digest, reason, ticket, signedAt } = decision;
  const terms = kind === 'approval' && { terms: decision.terms, expiresAt: decision.expiresAt };
  return {
    ...signed(step),
    activity: ACTIVITIES[kind],
    severity_id: kind === 'revocation' ? SEVERITY.medium : SEVERITY.informational,
    message: `${approver} signed ${kind === 'approval' ? 'an' : 'a'} ${kind} of ${server}.`,
    actor: { user: { name: approver } },
    entity: serverEntity(server, digest),
    comment: reason,
    unmapped: {
      source: 'signed',
      kind,
      requester,
      ticket,
      signedAt,
      policyVersion: policy.version,
      ...terms,
    },
  };
}

function useDrafts({ report, row, use }: UseEvent): Draft[] {
  const { server, agent, host, run, sequence } = report;
  const { item, digest, outcome, observed, count } = use;
  const uid = `${run}-${sequence}-${row}`;
  const [start_time, end_time] = [Date.parse(use.firstAt), Date.parse(use.lastAt)];
  const claim = {
    ...{ time: start_time, start_time, end_time, count },
    message: `${agent} reports ${counted(count, 'use')} of ${server}: ${outcomeText(use)}.`,
    resources: [{ name: server, uid: digest ?? undefined, type: 'MCP server' }],
    unmapped: { source: 'agent-claim', agent, host, outcome, observed },
  };
  const call: Draft = {
    ...{ kind: 'api', uid, activity: [OTHER, 'Dispatch'], ...claim },
    ...{ status_id: outcome === 'allowed' || observed ? 1 : 2, status_code: outcome },
    actor: { user: { name: agent } },
    api: { operation: item || 'other', service: { name: server } },
    src_endpoint: { name: host || agent },
  };
  const finding = FINDINGS[outcome];
  if (!finding) return [call];
  const finding_info = {
    uid: `${uid}-finding`,
    title: finding.title,
    types: [outcome === 'changed' ? 'drift' : 'fork'],
  };
  const alert = { severity_id: finding.severity_id, status_id: 1, is_alert: true, finding_info };
  return [call, { kind: 'finding', uid: finding_info.uid, activity: [1, 'Create'], ...claim, ...alert }];
}

function signed({
  policy,
  index,
  loggedAt,
}: Step): Pick<Draft, 'kind' | 'uid' | 'time'> & { status_id: number } {
  return {
    kind: 'entity',
    uid: `${policy.log.origin.replaceAll(' ', '')}-${index}`,
    time: loggedAt.getTime(),
    status_id: 1,
  };
}

function serverEntity(name: string, digest: string | null): object {
  return { name, uid: digest ?? undefined, type_id: OTHER, type: 'MCP server' };
}
