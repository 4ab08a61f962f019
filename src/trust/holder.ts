import type { Entry } from './entry.js';
import type { Policy } from './policy.js';
import { Refusal } from './refusal.js';
import { openEntry } from './verify-bundle.js';

/**
 * Who signed a logged entry, by a later policy, which may have dropped the key or renamed its holder.
 * The empty name is nobody's, so an approval by it counts for nothing.
 */
export function holderUnder(policy: Policy, entry: Entry, loggedAt: Date): string {
  try {
    return openEntry(entry, policy, loggedAt).approver;
  } catch (error) {
    if (error instanceof Refusal) return '';
    throw error;
  }
}
