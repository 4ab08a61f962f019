import { canonical } from './json.js';

/** What the approver chose. Both lists are sorted and hold no repeats, so equal terms have equal bytes. */
export interface Terms {
  /** Ids of items that are hidden and refused, and are not drift. */
  exclude: string[];
  onDrift: 'halt' | 'isolate';
  match: 'subset' | 'exact';
  /** A number is the least time between refreshes, in seconds. */
  refresh: 'full' | 'lists' | number;
  /** `sampling`, `live-resources`, `prompt:NAME`, `method:NAME`. */
  allow: string[];
}

export const DEFAULT_TERMS: Terms = {
  exclude: [],
  onDrift: 'halt',
  match: 'subset',
  refresh: 'full',
  allow: [],
};

export function sameTerms(one: Terms, other: Terms): boolean {
  return canonical(one) === canonical(other);
}
