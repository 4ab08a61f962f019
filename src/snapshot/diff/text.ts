import { diffArrays, type ArrayChange } from 'diff';
import { MAX_TEXT_EDITS, MAX_TEXT_LINES, MAX_TEXT_WORK } from './limits.js';
import type { Row, Span } from './model.js';

// A mark or joiner stays with what it follows, so that no cut changes what counts as hidden.
const WORD =
  /[\p{L}\p{N}\p{M}_]{1,200}|[^](?:[\p{M}\p{Emoji_Modifier}]|\u200D\p{Extended_Pictographic}){0,20}/gu;

type Run = Pick<ArrayChange<string>, 'value' | 'added' | 'removed'>;

export function linesOf(text: string): string[] {
  const lines = text.split('\n', MAX_TEXT_LINES + 1);
  return lines.length > MAX_TEXT_LINES ? [text] : lines;
}

/** Compares texts by line and then by word, on one budget of work for a whole diff. */
export class TextComparer {
  #work = MAX_TEXT_WORK;

  rows(before: string, after: string, form: Row['form']): Row[] {
    const rows: Row[] = [];
    const add = (sign: Row['sign'], lines: Span[][]): void => {
      for (const spans of lines) rows.push({ sign, depth: 0, form, spans });
    };
    const whole = (lines: string[], changed: boolean): Span[][] => lines.map((text) => [{ text, changed }]);
    let removed: string[] = [];
    let added: string[] = [];
    const flush = (): void => {
      const words = this.#words(removed, added);
      add('-', words ? sideOf(words, 'added') : whole(removed, true));
      add('+', words ? sideOf(words, 'removed') : whole(added, true));
      [removed, added] = [[], []];
    };
    for (const run of this.#runs(linesOf(before), linesOf(after))) {
      if (run.removed) removed = removed.concat(run.value);
      else if (run.added) added = added.concat(run.value);
      else {
        flush();
        add(' ', whole(run.value, false));
      }
    }
    flush();
    return rows;
  }

  #words(removed: string[], added: string[]): Run[] | undefined {
    if (removed.length === 0 || added.length === 0) return undefined;
    const [before, after] = [removed.join('\n'), added.join('\n')];
    if (before.length + after.length > this.#work) return undefined;
    this.#work -= before.length + after.length;
    return this.#runs(before.match(WORD) ?? [], after.match(WORD) ?? []);
  }

  #runs(before: string[], after: string[]): Run[] {
    let start = 0;
    while (start < before.length && before[start] === after[start]) start++;
    let end = 0;
    const shorter = Math.min(before.length, after.length);
    while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++;
    const [old, now] = [before.slice(start, before.length - end), after.slice(start, after.length - end)];
    const kept = (value: string[]): Run => ({ value, added: false, removed: false });
    const middle = this.#shortestEdit(old, now) ?? [
      { ...kept(old), removed: true },
      { ...kept(now), added: true },
    ];
    return [kept(after.slice(0, start)), ...middle, kept(after.slice(after.length - end))].filter(
      ({ value }) => value.length > 0,
    );
  }

  /** Myers's algorithm takes at most the input's size in steps for each edit that it looks for. */
  #shortestEdit(before: string[], after: string[]): Run[] | undefined {
    if (before.length === 0 || after.length === 0) return undefined;
    const size = before.length + after.length;
    const maxEditLength = Math.min(MAX_TEXT_EDITS, size, Math.floor(this.#work / size));
    if (maxEditLength < 2) return undefined;
    const runs = diffArrays(before, after, { maxEditLength });
    const edits = runs?.reduce((sum, run) => sum + (run.added || run.removed ? run.count : 0), 0);
    this.#work -= size * (edits ?? maxEditLength);
    return runs;
  }
}

/** The lines of the old or the new text. A lone space between two changed words counts as changed. */
function sideOf(runs: Run[], other: 'added' | 'removed'): Span[][] {
  const side = runs.filter((run) => !run[other]);
  const isEdit = (run: Run | undefined): boolean => run !== undefined && (run.added || run.removed);
  let line: Span[] = [];
  const lines = [line];
  side.forEach((run, index) => {
    const whole = run.value.join('');
    const changed = isEdit(run) || (whole === ' ' && isEdit(side[index - 1]) && isEdit(side[index + 1]));
    linesOf(whole).forEach((text, position) => {
      if (position > 0) lines.push((line = []));
      const last = line.at(-1);
      if (last?.changed === changed) last.text += text;
      else if (text !== '') line.push({ text, changed });
    });
  });
  return lines;
}
