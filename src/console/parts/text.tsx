import type { ComponentChild, VNode } from 'preact';
import { clip, SPELLED_OUT } from '../../snapshot/diff/names.js';
import { codePointLabel } from '../../snapshot/hidden.js';

const SPECIAL = new RegExp(`(⟦[\\w:.-]{1,80}⟧)|(?:${SPELLED_OUT.source}){1,40}`, 'gu');

/**
 * The one way in which text from a server, a requester or a signer reaches a page. Preact escapes it,
 * hidden characters are spelled out, and <bdi> keeps its writing direction from touching its neighbours.
 */
export function Text({ value, max = Infinity }: { value: string; max?: number }): VNode {
  const text = clip(value, max);
  const parts: ComponentChild[] = [];
  let end = 0;
  for (const { 0: found, 1: slot, index } of /[^ -~]/.test(text) ? text.matchAll(SPECIAL) : []) {
    parts.push(
      text.slice(end, index),
      slot ? (
        <span class="slot">{slot}</span>
      ) : (
        <span class="unseen">{found.replace(/[^]/gu, codePointLabel)}</span>
      ),
    );
    end = index + found.length;
  }
  return (
    <bdi dir="ltr">
      {parts}
      {text.slice(end)}
    </bdi>
  );
}
