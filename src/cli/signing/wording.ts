// How terms, quorums and times read in every command. Each result is one line.
import { formatDuration } from '../../signing/duration.js';
import { revealLine } from '../../snapshot/hidden.js';
import { DEFAULT_TERMS, type Terms } from '../../snapshot/terms.js';
import { timeText } from '../../time/text.js';
import type { Quorum } from '../../trust/quorum.js';
import { print } from '../output.js';

const LABEL_WIDTH = 11;

/** A value can hold someone else's text, so it may never start a line of its own. */
export function printField(label: string, value: string): void {
  print(`${label.padEnd(LABEL_WIDTH)}${revealLine(value)}`);
}

export function termsText({ exclude, onDrift, match, refresh, allow }: Terms): string {
  const quoted = (id: string): string => (/^[\w:./-]+$/.test(id) ? id : JSON.stringify(id));
  const chosen = [
    ...exclude.map((id) => `exclude ${quoted(id)}`),
    onDrift !== DEFAULT_TERMS.onDrift && `on drift ${onDrift}`,
    match !== DEFAULT_TERMS.match && `match ${match}`,
    refresh !== DEFAULT_TERMS.refresh &&
      `refresh ${typeof refresh === 'number' ? formatDuration(refresh) : refresh}`,
    ...allow.map((what) => `allow ${quoted(what)}`),
  ];
  return revealLine(chosen.filter(Boolean).join(', ') || 'the defaults');
}

export function quorumText({ approvers, needed, expiresAt, terms }: Quorum): string {
  return `${approvers.join(', ')} (${approvers.length} of ${needed}), until ${timeText(expiresAt)}; terms: ${termsText(terms)}`;
}

/** One word of a command that is printed for pasting into a shell. */
export function shellWord(text: string): string {
  if (/^[\w@+=:,./-]+$/.test(text)) return text;
  return process.platform === 'win32' ? `"${text}"` : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
