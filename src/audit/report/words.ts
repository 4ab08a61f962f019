// How the record reads, in every format.
import { sameJson } from '../../snapshot/json.js';
import { DEFAULT_TERMS, type Terms } from '../../snapshot/terms.js';
import { cellTimeText } from '../../time/text.js';
import type { ApprovedPeriod } from '../approved-periods.js';
import type { PolicyStep } from '../step.js';
import { GAP_CAUSES, type Gap } from '../usage/gaps.js';
import type { UseEvent } from './events.js';

export const ENDINGS: Record<ApprovedPeriod['ending'], string> = {
  holds: 'still approved',
  expired: 'expired',
  revoked: 'revoked',
  policy: 'the policy changed',
  'policy-expired': 'the policy expired',
  replaced: 'signed again',
};

/** As they were signed, so that no name in them can pass for another term. */
export function chosenTerms(terms: Terms): string {
  const chosen = (Object.keys(DEFAULT_TERMS) as (keyof Terms)[]).filter(
    (term) => !sameJson(DEFAULT_TERMS[term], terms[term]),
  );
  return chosen.map((term) => `${term}: ${JSON.stringify(terms[term])}`).join(', ') || 'the defaults';
}

export function policyText({ policy, index }: PolicyStep): string {
  const people = policy.approvers.map(({ name, compromised, retiredAt }) =>
    compromised ? `${name} (compromised)` : retiredAt ? `${name} (retired ${cellTimeText(retiredAt)})` : name,
  );
  const rules = policy.rules.map(
    ({ servers, quorum, approvers }) => `${servers} needs ${quorum} of ${approvers.join(', ')}`,
  );
  const starts = index === 0 ? ` It starts the log ${policy.log.origin}.` : '';
  return `Policy ${policy.version}.${starts} Approvers: ${people.join(', ')}. Rules: ${rules.join('; ')}.`;
}

export function outcomeText({ outcome, observed }: UseEvent['use']): string {
  return outcome === 'allowed'
    ? outcome
    : `${observed ? 'let through in observe mode' : 'refused'} (${outcome})`;
}

export function gapText({ cause, reports }: Gap): string {
  return `${GAP_CAUSES[cause]}${reports === undefined ? '' : ` (${reports})`}.`;
}

export const OBSERVE_TEXT =
  'Guards only observed: they let through what they would have refused, unless it was revoked.';
