// A webhook's URL is a secret. Nothing here quotes it.
import { isLoopback } from '../../mcp/http/loopback.js';
import { UsageError } from '../../trust/errors.js';
import { MAX_URL_LENGTH } from './limits.js';

export function webhookUrl(text: string): string {
  const url = URL.canParse(text) && !/\s/.test(text.trim()) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && !(url?.protocol === 'http:' && isLoopback(url.hostname))) {
    throw new UsageError("A webhook's URL must be one https:// URL, or http:// on loopback.");
  }
  if (url.href.length > MAX_URL_LENGTH)
    throw new UsageError(`A webhook's URL has at most ${MAX_URL_LENGTH} characters.`);
  return url.href;
}

export function maskedUrl(url: string): string {
  return `${new URL(url).origin}/***`;
}
