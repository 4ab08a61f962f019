/** A person's input is wrong: an argument, a setting or a file. The message names the cause and the next step. */
export class UsageError extends Error {
  override readonly name: string = 'UsageError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
