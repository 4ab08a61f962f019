import type { ComponentChildren, VNode } from 'preact';
import { reveal } from '../../snapshot/hidden.js';
import { hexOf } from '../../snapshot/snapshot.js';
import { cellTimeText } from '../../time/text.js';

/** Anyone's text. Preact escapes it, hidden characters are spelled out, and its direction stays its own. */
export function Text({ value }: { value: string }): VNode {
  return <bdi dir="ltr">{reveal(value)}</bdi>;
}

export function Time({ at }: { at: number | string | Date }): VNode {
  return <time>{cellTimeText(at)}</time>;
}

export function ShortDigest({ digest }: { digest: string | null }): VNode {
  return <code>{digest ? hexOf(digest, 12) : '–'}</code>;
}

export function Fact({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}
