import { codePointLabel } from '../../snapshot/hidden.js';
import type { Span } from '../../snapshot/diff/model.js';
import { SPELLED_OUT } from '../../snapshot/diff/names.js';

const NARROW = /[ -~\u00A1-\u052F\u2010-\u2027\u2190-\u21FF⟦⟧]/;

/** Terminals disagree on the width of most other characters. Too high a guess only wraps early. */
export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const character of text) width += NARROW.test(character) ? 1 : 2;
  return width;
}

/**
 * Someone else's text, revealed and cut into lines that fit. If the terminal did the wrapping, a padded
 * line could put text of the server's choice at the left edge, where it would pass for ours.
 */
export function wrap(spans: Span[], columns: number): Span[][] {
  let line: Span[] = [];
  const lines = [line];
  let used = 0;
  const put = (text: string, changed: boolean): void => {
    const width = widthOf(text);
    if (used + width > columns) {
      lines.push((line = []));
      used = 0;
    }
    const last = line.at(-1);
    if (last?.changed === changed) last.text += text;
    else line.push({ text, changed });
    used += width;
  };
  const pieces = new RegExp(`[^ ]{1,${Math.floor((columns - 1) / 2)}} ?| {1,${columns}}`, 'gu');
  for (const { text, changed } of spans) {
    const shown = text.replace(SPELLED_OUT, codePointLabel);
    if (used + widthOf(shown) <= columns) put(shown, changed);
    else for (const [piece] of shown.matchAll(pieces)) put(piece, changed);
  }
  return lines;
}
