// The terms that the approval form offers, and those that it sends back.
import { z } from 'zod';
import { fetchSnapshot } from '../../client/status/fresh.js';
import type { Home } from '../../client/home.js';
import { chooseTerms } from '../../signing/terms.js';
import { LAUNCH_ID } from '../../snapshot/diff/names.js';
import { DEFAULT_TERMS, type Terms } from '../../snapshot/terms.js';
import type { VerifiedReview } from './verified-source.js';

export interface Offer {
  /** What the form starts with. */
  terms: Terms;
  /** Where those come from, unless they are the defaults. */
  from: string;
  excludable: string[];
  allowable: string[];
}

export function offerFor({ digest, signedTerms, baseline, diff }: VerifiedReview): Offer {
  const changed = diff.changes.flatMap(({ type, subjects }) =>
    type === 'removed' ? [] : subjects.map(({ id }) => id),
  );
  const ids = [...changed, ...diff.unchanged].filter((id) => id !== LAUNCH_ID);
  const terms = signedTerms?.terms ?? { ...DEFAULT_TERMS, exclude: baseline?.exclude.toSorted() ?? [] };
  const prompts = [...ids, ...diff.uncaptured.map(({ id }) => id)].filter((id) => id.startsWith('prompt:'));
  return {
    terms,
    from:
      signedTerms?.digest === digest
        ? `as signed by ${signedTerms.approvers.join(', ')}`
        : 'as in the last approval',
    excludable: [...new Set([...terms.exclude, ...ids])],
    allowable: [...new Set(['sampling', 'live-resources', ...terms.allow, ...prompts])],
  };
}

// A tick is sent as its place in the offer: a browser would rewrite the line ends in a server's names.
const ticks = z
  .union([z.string(), z.array(z.string())])
  .default([])
  .transform((places) => new Set([places].flat().map(Number)));

export const termsShape = z.object({
  exclude: ticks,
  allow: ticks,
  methods: z.string(),
  onDrift: z.string(),
  match: z.string(),
  refresh: z.string().trim(),
});

export async function termsFrom(
  home: Home,
  review: VerifiedReview,
  form: z.output<typeof termsShape>,
): Promise<Terms> {
  const { excludable, allowable } = offerFor(review);
  const ticked = {
    ...DEFAULT_TERMS,
    exclude: excludable.filter((_, place) => form.exclude.has(place)),
    allow: allowable.filter((_, place) => form.allow.has(place)),
  };
  const allow = (form.methods.match(/[^\s,]+/g) ?? []).map((method) => `method:${method}`);
  const { snapshot } = await fetchSnapshot({ digest: review.digest, home });
  const { onDrift, match, refresh } = form;
  return chooseTerms({ snapshot, baseline: undefined }, { onDrift, match, refresh, allow }, ticked);
}
