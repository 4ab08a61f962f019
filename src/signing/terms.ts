// Turns an approver's choices into terms. A choice that would do nothing is an error, never ignored.
import { itemId } from '../snapshot/item.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { DEFAULT_TERMS, type Terms } from '../snapshot/terms.js';
import { UsageError } from '../trust/errors.js';
import { parseDuration } from './duration.js';
import type { Review } from './review.js';

/** As typed in options or a form. */
export interface TermChoices {
  exclude?: readonly string[];
  onDrift?: string;
  match?: string;
  refresh?: string;
  allow?: readonly string[];
}

/** `base` holds the terms that the choices add to. */
export function chooseTerms(
  review: Pick<Review, 'snapshot' | 'baseline'>,
  choices: TermChoices,
  base: Terms = DEFAULT_TERMS,
): Terms {
  const ids = idsOf(review.snapshot);
  // An exclusion also hides the item from older approvals, so it may name one that has since gone.
  const { baseline } = review;
  const excludable = new Set([
    ...ids,
    ...(baseline ? [...idsOf(baseline.snapshot), ...baseline.exclude] : []),
  ]);
  for (const id of choices.exclude ?? []) checkNamesItem('--exclude', id, excludable);
  for (const allowance of choices.allow ?? []) checkAllowance(allowance, new Set(ids));
  const terms: Terms = {
    exclude: sortedSet([...base.exclude, ...(choices.exclude ?? [])]),
    onDrift: oneOf('--on-drift', choices.onDrift ?? base.onDrift, ['halt', 'isolate']),
    match: oneOf('--match', choices.match ?? base.match, ['subset', 'exact']),
    refresh: choices.refresh === undefined ? base.refresh : refreshOf(choices.refresh),
    allow: sortedSet([...base.allow, ...(choices.allow ?? [])]),
  };
  const both = terms.allow.find((id) => terms.exclude.includes(id));
  if (both) throw new UsageError(`${both} is both excluded and allowed. Choose one.`);
  return terms;
}

/** The terms of a person's newest standing approval: of this digest if there is one, or else of the server. */
export function termsOf({ status, digest }: Review, approver: string): Terms {
  const theirs = [...status.verdict.partial, ...status.verdict.approved]
    .flatMap(({ approvals }) => approvals.filter((vote) => vote.approver === approver))
    .map(({ approval }) => approval)
    .sort((a, b) => Date.parse(b.signedAt) - Date.parse(a.signedAt));
  const approval = theirs.find((candidate) => candidate.digest === digest) ?? theirs[0];
  if (approval) return approval.terms;
  throw new UsageError(
    `${approver} has no standing approval of ${status.server}. \`toolvouch diff\` names those who have.`,
  );
}

function idsOf({ items, uncaptured }: Snapshot): string[] {
  return [...items.map(itemId), ...uncaptured.map(({ id }) => id)];
}

function checkNamesItem(option: string, id: string, ids: ReadonlySet<string>): void {
  if (ids.has(id)) return;
  const typed = id.toLowerCase();
  const near = [...ids].find(
    (known) => known.toLowerCase() === typed || known.toLowerCase().endsWith(`:${typed}`),
  );
  const advice = near
    ? `Did you mean ${JSON.stringify(near)}?`
    : 'Name one item each time, as `toolvouch diff` does: tool:NAME, prompt:NAME, instructions.';
  throw new UsageError(`${option} ${JSON.stringify(id)} names nothing in this snapshot. ${advice}`);
}

function checkAllowance(allowance: string, ids: ReadonlySet<string>): void {
  if (allowance.startsWith('prompt:')) checkNamesItem('--allow', allowance, ids);
  else if (!/^(sampling|live-resources|method:[^\s,*]+)$/.test(allowance)) {
    throw new UsageError(
      '--allow takes one of sampling, live-resources, prompt:NAME or method:NAME, with no wildcard. Repeat it for several.',
    );
  }
}

function oneOf<Value extends string>(option: string, text: string, values: Value[]): Value {
  const value = values.find((candidate) => candidate === text);
  if (value) return value;
  throw new UsageError(`${option} must be ${values.join(' or ')}.`);
}

function refreshOf(text: string): Terms['refresh'] {
  return text === 'full' || text === 'lists'
    ? text
    : parseDuration(text, '--refresh, unless it is full or lists,');
}

function sortedSet(ids: string[]): string[] {
  return [...new Set(ids)].sort();
}
