import type { Change, Edit, Row, Span } from '../../snapshot/diff/model.js';
import { MAX_ROW_LENGTH, PAGE_WEIGHT, ROW_WEIGHT } from '../limits.js';

const PIECE = new RegExp(`[^]{1,${MAX_ROW_LENGTH / 2}}`, 'gu');

/** Cuts changes into pages of bounded size, with nothing left out. There is always a first page. */
export function paginate(changes: Change[]): Change[][] {
  let page: Change[] = [];
  const pages = [page];
  let weight = 0;
  const turnIfFull = (): boolean => {
    if (weight < PAGE_WEIGHT) return false;
    pages.push((page = []));
    weight = 0;
    return true;
  };
  for (const change of changes) {
    let [edits, rows]: [Edit[], Row[]] = [[], []];
    const openChange = (): void => {
      page.push({ ...change, edits: (edits = []) });
    };
    const openEdit = (edit: Edit): void => {
      edits.push({ ...edit, rows: (rows = []) });
      weight += ROW_WEIGHT + edit.field.length;
    };
    turnIfFull();
    openChange();
    weight += change.subjects.reduce((sum, { id }) => sum + id.length, 4 * ROW_WEIGHT);
    for (const edit of change.edits) {
      edit.rows.flatMap(shortRows).forEach((row, index) => {
        const turned = edits.length > 0 && turnIfFull();
        if (turned) openChange();
        if (turned || index === 0) openEdit(edit);
        rows.push(row);
        weight += weightOf(row);
      });
    }
  }
  return pages;
}

function weightOf({ key = '', spans }: Row): number {
  return spans.reduce((sum, { text }) => sum + text.length + 8, ROW_WEIGHT + key.length);
}

function shortRows(row: Row): Row[] {
  if (weightOf(row) <= MAX_ROW_LENGTH) return [row];
  const spans = row.key === undefined ? row.spans : [{ text: `${row.key}: `, changed: false }, ...row.spans];
  const lines: Span[][] = [];
  let length = Infinity;
  for (const { text, changed } of spans) {
    for (const [piece] of text.matchAll(PIECE)) {
      if (length + piece.length > MAX_ROW_LENGTH) {
        lines.push([]);
        length = 0;
      }
      lines.at(-1)?.push({ text: piece, changed });
      length += piece.length;
    }
  }
  return lines.map((line) => ({ ...row, key: undefined, spans: line }));
}
