// The left edge of every line is ours. A server's text always stands behind an indent or a gutter,
// and changed words are marked by colour or on a line of their own, never by signs that it could write too.
import { LABELS, type Label } from '../../snapshot/diff/labels/label.js';
import type { Change, Edit, Row, SnapshotDiff, Span } from '../../snapshot/diff/model.js';
import {
  counted,
  countsLine,
  editName,
  groupName,
  idName,
  someOf,
  subjectName,
  UNCAPTURED_BECAUSE,
} from '../../snapshot/diff/names.js';
import { foldRows } from '../../snapshot/diff/rows.js';
import { slot } from '../../snapshot/slots.js';
import { printStyled } from '../output.js';
import { widthOf, wrap } from './wrap.js';

export interface TerminalStyle {
  columns: number;
  colour: boolean;
}

const MIN_COLUMNS = 30;
const MIN_TEXT_COLUMNS = 16;
const MAX_COLUMNS = 120;
const SGR = { bold: 1, dim: 2, reverse: 7, red: 31, green: 32, yellow: 33 };
const HEADINGS = { added: 'Added', changed: 'Changed', removed: 'Removed' };

export function printDiff(diff: SnapshotDiff): void {
  const { stdout } = process;
  const style = stdout.isTTY
    ? { columns: stdout.columns || 80, colour: stdout.hasColors() }
    : { columns: 80, colour: false };
  printStyled(terminalDiff(diff, style));
}

export function terminalDiff(diff: SnapshotDiff, style: TerminalStyle): string {
  const page = new Page(style);
  for (const change of diff.changes) page.change(change);
  if (diff.changes.length === 0) page.section('Nothing differs from the last approval.', []);
  page.section('Launch', [diff.launch ?? 'None: the application starts the server, and the proxy will not.']);
  page.list(
    'Slots, which each machine fills with its own value',
    diff.slots.map(({ name, ids }) => `${slot(name)} in ${ids.map(idName).join(', ')}`),
  );
  page.list(
    'Not captured, and so excluded',
    diff.uncaptured.map(({ id, cause }) => `${idName(id)}: ${UNCAPTURED_BECAUSE[cause]}`),
  );
  // Last, so that it is still on the screen at the question.
  page.list(
    'Read with care',
    diff.findings.map(({ kind, ids }) => `${LABELS[kind].title}: ${someOf(ids.map(idName))}`),
    'yellow',
  );
  page.section(`Items: ${countsLine(diff)}${diff.baseline ? '' : '. Shown whole, with no baseline'}.`, []);
  return page.lines.join('\n');
}

class Page {
  readonly lines: string[] = [];
  readonly #columns: number;
  readonly #colour: boolean;

  constructor({ columns, colour }: TerminalStyle) {
    this.#columns = Math.min(Math.max(columns, MIN_COLUMNS), MAX_COLUMNS);
    this.#colour = colour;
  }

  section(heading: string, entries: string[], ...styles: (keyof typeof SGR)[]): void {
    if (this.lines.length > 0) this.lines.push('');
    this.#text('', heading, 'bold', ...styles);
    for (const entry of entries) this.#text('  * ', entry, ...styles);
  }

  list(heading: string, entries: string[], ...styles: (keyof typeof SGR)[]): void {
    if (entries.length > 0) this.section(heading, entries, ...styles);
  }

  change(change: Change): void {
    const names = change.subjects.map(subjectName).join(', ');
    if (change.subjects.length === 1) this.section(`${HEADINGS[change.type]} ${names}`, []);
    else {
      this.section(
        `${HEADINGS[change.type]} ${groupName(change)}${change.edits.length > 0 ? ' alike' : ''}`,
        [],
      );
      this.#text('  = ', names, 'dim');
    }
    this.#labels(change.labels);
    for (const edit of change.edits) this.#edit(edit);
  }

  #edit(edit: Edit): void {
    this.#text('  ', editName(edit));
    for (const { folded, rows } of foldRows(edit.rows)) {
      if (folded) this.#text('    ', `(${counted(rows.length, 'unchanged line')})`, 'dim');
      else for (const row of rows) this.#row(row);
    }
    this.#labels(edit.labels);
  }

  #labels(labels: Label[]): void {
    for (const { kind, evidence } of labels) {
      this.#text('  ! ', `${LABELS[kind].title}: ${evidence.join(', ')}`, 'yellow', 'bold');
    }
  }

  #row({ sign, depth, key, form, spans }: Row): void {
    const indent = ' '.repeat(Math.min(2 * depth, this.#columns - MIN_TEXT_COLUMNS - 6));
    const tint = sign === ' ' ? 'dim' : sign === '+' ? 'green' : 'red';
    const all = key === undefined ? spans : [{ text: `${key}: `, changed: false }, ...spans];
    const marksWords = all.some(({ changed }) => changed) && all.some(({ changed }) => !changed);
    const room = this.#columns - indent.length - 6;
    wrap(all, room).forEach((line, index) => {
      const gutter = index > 0 ? '┆ ' : form === 'text' ? '│ ' : '';
      const paint = ({ text, changed }: Span): string =>
        changed && marksWords ? this.#paint(text, tint, 'reverse') : this.#paint(text, tint);
      this.lines.push(this.#paint(`  ${sign} ${indent}${gutter}`, tint) + line.map(paint).join(''));
      if (!this.#colour && marksWords && line.some(({ changed }) => changed)) {
        const carets = line.map(({ text, changed }) => (changed ? '^' : ' ').repeat(widthOf(text)));
        this.lines.push(`    ${indent}${' '.repeat(gutter.length)}${carets.join('').trimEnd()}`);
      }
    });
  }

  /** Lines after the first have a gutter, so that a long name cannot pass for a line of its own. */
  #text(prefix: string, text: string, ...styles: (keyof typeof SGR)[]): void {
    const more = '    ┆ ';
    wrap([{ text, changed: false }], this.#columns - more.length).forEach((line, index) => {
      this.lines.push(this.#paint((index === 0 ? prefix : more) + (line[0]?.text ?? ''), ...styles));
    });
  }

  #paint(text: string, ...styles: (keyof typeof SGR)[]): string {
    if (!this.#colour || styles.length === 0) return text;
    return `\x1B[${styles.map((style) => SGR[style]).join(';')}m${text}\x1B[0m`;
  }
}
