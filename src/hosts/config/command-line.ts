// A `command` that has its arguments inside, as Cursor allows.
import { existsSync } from 'node:fs';
import { UsageError } from '../../trust/errors.js';

const PIECE = /"([^"]*)"|'([^']*)'|(\$\{[^{}]{1,1024}\}|[^\s"'])|(\s+)|(["'])/g;

export function splitCommand(command: string): string[] {
  if (!/\s/.test(command) || isOnePath(command)) return [command];
  const words: string[] = [];
  let inWord = false;
  let needsShell = /^\s*\w+=/.test(command);
  for (const [, double, single, bare, space, strayQuote] of command.matchAll(PIECE)) {
    needsShell ||= strayQuote !== undefined || /^[;|&<>`()]$/.test(bare ?? '');
    if (space === undefined)
      words.push(`${inWord ? (words.pop() ?? '') : ''}${double ?? single ?? bare ?? ''}`);
    inWord = space === undefined;
  }
  if (!needsShell) return words;
  throw new UsageError(
    '"command" holds shell syntax, which hosts read in different ways. Keep the program in "command", and put each argument in "args".',
  );
}

/** Such as `C:\Program Files\nodejs\node.exe`, which is one word even on a machine that lacks it. */
function isOnePath(command: string): boolean {
  if (existsSync(command)) return true;
  const [first = '', ...rest] = command.trim().split(/\s+/);
  const startsArgument = /^(?:[-/~."'$@]|[A-Za-z]:[\\/]|\w+:\/\/)/;
  const isProgram = existsSync(first) || /(?:\.(?:exe|cmd|bat|sh)|[\\/]bin[\\/][^\\/]+)$/i.test(first);
  return /^[^"']*[\\/]/.test(first) && !isProgram && !rest.some((word) => startsArgument.test(word));
}
