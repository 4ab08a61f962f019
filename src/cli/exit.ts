import { messageOf, UsageError } from '../trust/errors.js';
import { Refusal } from '../trust/refusal.js';
import { notify } from './output.js';

export const EXIT = { done: 0, refused: 1, usage: 2, couldNotCheck: 3 } as const;

export function exitCodeOf(error: unknown): number {
  if (error instanceof UsageError) return EXIT.usage;
  if (!(error instanceof Refusal)) return EXIT.couldNotCheck;
  return error.code === 'stale' || error.code === 'unreachable' ? EXIT.couldNotCheck : EXIT.refused;
}

export function fail(error: unknown): void {
  // A guard's refusal names its code itself, because an agent may show nothing but the message.
  const message = messageOf(error).replace(/^Refused by toolvouch \(\w+\): /, '');
  notify(`toolvouch: ${error instanceof Refusal ? `refused (${error.code}): ` : ''}${message}`);
  process.exitCode = exitCodeOf(error);
}
