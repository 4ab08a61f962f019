// Everything that a command prints goes through here, so that nobody's text can drive the terminal.
import { HIDDEN_CHARACTER, reveal, revealLine } from '../snapshot/hidden.js';

export function print(text = ''): void {
  process.stdout.write(`${reveal(text)}\n`);
}

/** For text whose own escape sequences are wanted, and whose foreign parts are already revealed. */
export function printStyled(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** Progress, warnings and errors: what is not the command's result. */
export function notify(text: string): void {
  process.stderr.write(`${reveal(text)}\n`);
}

/** Hidden characters are written as JSON escapes, which read back as the same value. */
export function printJson(value: unknown): void {
  const escape = (character: string): string =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join('');
  process.stdout.write(`${JSON.stringify(value, null, 2).replace(HIDDEN_CHARACTER, escape)}\n`);
}

export function printTable(heading: string[], rows: string[][]): void {
  const cells = [heading, ...rows].map((row) => row.map(revealLine));
  const widths = heading.map((_, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  printStyled(
    cells
      .map((row) =>
        row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd(),
      )
      .join('\n'),
  );
}
