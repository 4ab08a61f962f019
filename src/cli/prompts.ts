// Questions for the person at the terminal. They go to stderr, so that stdout stays the command's result.
import { UsageError } from '../trust/errors.js';
import { Refusal } from '../trust/refusal.js';

export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Call it before any work, so that a script learns at once that it needs --yes. */
export function checkCanConfirm(yes: boolean | undefined): void {
  if (yes || hasTerminal()) return;
  throw new UsageError(
    'There is no terminal to ask for confirmation, so nothing was done. Use one, or add --yes.',
  );
}

/** Returns only on a yes. */
export async function confirm(message: string, yes: boolean | undefined): Promise<void> {
  checkCanConfirm(yes);
  if (yes) return;
  const prompts = await import('@clack/prompts');
  const answer = await prompts.confirm({ message, initialValue: false, output: process.stderr });
  if (answer !== true) throw declined();
}

export async function askSecret(message: string): Promise<string> {
  const prompts = await import('@clack/prompts');
  const answer = await prompts.password({ message, output: process.stderr });
  if (typeof answer !== 'string') throw declined();
  return answer;
}

/** For a script, which pipes in what a person would be asked. `what` names it for the error. */
export async function readPiped(what: string, maxLength: number): Promise<string> {
  let text = '';
  for await (const chunk of process.stdin.setEncoding('utf8') as AsyncIterable<string>) {
    text += chunk;
    if (text.length > maxLength) throw new UsageError(`Standard input is too long to be ${what}.`);
  }
  return text;
}

function declined(): Refusal {
  return new Refusal('unapproved', 'You declined, so nothing was done.');
}
