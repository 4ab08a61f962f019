import { UsageError } from '../trust/errors.js';

export function portOf(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new UsageError('--port must be a number from 0 to 65535.');
}
