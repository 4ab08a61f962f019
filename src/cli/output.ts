// Everything that a command prints goes through here, so that nobody's text can drive the terminal.
import { codePointLabel, HIDDEN_CHARACTER, reveal, revealLine } from '../snapshot/hidden.js';

/** The character that completes a command to a CI runner, which obeys those that it finds in a job's log. */
const RUNNER_COMMAND = /\[(?<=##(?:vso)?\[)|:(?<=^\s*::)/gim;

/** A person's terminal gets the text as it is, because a diff's lines were cut to fit it. */
function write(stream: NodeJS.WriteStream, text: string): void {
  const isWatched = stream.isTTY && process.env.CI === undefined;
  stream.write(`${isWatched ? text : text.replace(RUNNER_COMMAND, codePointLabel)}\n`);
}

export function print(text = ''): void {
  write(process.stdout, reveal(text));
}

/** For text whose own escape sequences are wanted, and whose foreign parts are already revealed. */
export function printStyled(text: string): void {
  write(process.stdout, text);
}

/** Progress, warnings and errors: what is not the command's result. */
export function notify(text: string): void {
  write(process.stderr, reveal(text));
}

/** Hidden characters are written as JSON escapes, which read back as the same value. */
export function jsonText(value: unknown): string {
  const escape = (character: string): string =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join('');
  return JSON.stringify(value, null, 2).replace(HIDDEN_CHARACTER, escape).replace(RUNNER_COMMAND, escape);
}

export function printJson(value: unknown): void {
  printStyled(jsonText(value));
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
