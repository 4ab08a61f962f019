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
  notify(`toolvouch: ${error instanceof Refusal ? `refused (${error.code}): ` : ''}${messageOf(error)}`);
  process.exitCode = exitCodeOf(error);
}
