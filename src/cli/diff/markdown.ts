import { LABELS } from '../../snapshot/diff/labels/label.js';
import { counted, countsLine } from '../../snapshot/diff/names.js';
import { revealLine } from '../../snapshot/hidden.js';
import type { DriftReport } from './report.js';
import { terminalDiff } from './terminal.js';

/** A server's text stands only inside the code block, where it can form no link, image, mention or HTML. */
export function markdownReport({ server, digest, refusal, diff }: DriftReport): string {
  const verdict = refusal ? `is refused (${refusal.code})` : 'is approved';
  const parts = [`## toolvouch: \`${revealLine(server)}\` ${verdict}`];
  if (digest) parts.push(`Digest: \`${digest}\``);
  if (refusal) parts.push(codeBlock('text', revealLine(refusal.message)));
  if (diff) {
    parts.push(`Items: ${countsLine(diff)}.`);
    const rows = diff.findings.map(
      ({ kind, ids }) =>
        `| ${LABELS[kind].title} | ${counted(ids.length, 'place')} | ${LABELS[kind].advice} |`,
    );
    if (rows.length > 0)
      parts.push(['| Label | Found in | Why it matters |', '|---|---|---|', ...rows].join('\n'));
    // Highlighters of diffs look for the sign in the first column.
    const text = terminalDiff(diff, { columns: 110, colour: false }).replace(/^ {2}([-+!])/gm, '$1  ');
    parts.push(codeBlock('diff', text));
  }
  return parts.join('\n\n');
}

function codeBlock(language: string, text: string): string {
  let fence = '```';
  for (const [run] of text.matchAll(/`{3,}/g)) if (run.length >= fence.length) fence = `${run}\``;
  return `${fence}${language}\n${text}\n${fence}`;
}
