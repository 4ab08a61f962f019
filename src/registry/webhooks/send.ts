// One attempt, signed as Standard Webhooks says.
import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Deadline } from '../../client/api/deadline.js';
import { ConnectionError } from '../../mcp/connection.js';
import { request, type HttpResponse } from '../../mcp/http/request.js';
import { ATTEMPT_TIMEOUT_MS } from './limits.js';
import type { Message } from './message.js';
import type { WebhookRow } from './tables.js';

const SECRET_PREFIX = 'whsec_';

/** `error` holds nothing from the URL, and of the answer only its status. */
export interface Attempt {
  error: string | null;
  retryAfterMs?: number;
}

export function newSecret(): string {
  return SECRET_PREFIX + randomBytes(32).toString('base64');
}

export async function send(webhook: WebhookRow, message: Message, stop: AbortSignal): Promise<Attempt> {
  const url = new URL(webhook.url);
  const deadline = new Deadline(ATTEMPT_TIMEOUT_MS, stop);
  const { signal } = deadline;
  try {
    const headers = signedHeaders(webhook.secret, message);
    // The deadline must hold even for a request that no abort ends, as after an answer that switches protocols.
    return await Promise.race([
      once(signal, 'abort').then(() => ({ error: 'The receiver did not answer in time.' })),
      request(url, { method: 'POST', headers, body: message.body, signal, followRedirects: false }).then(
        outcomeOf,
      ),
    ]);
  } catch (error) {
    if (!(error instanceof ConnectionError)) throw error;
    return { error: error.message.replace(` ${url.host} `, ' the receiver ') };
  } finally {
    deadline.release();
  }
}

function signedHeaders(secret: string, { id, body }: Message): Record<string, string> {
  const timestamp = Math.floor(Date.now() / 1000);
  const signature = createHmac('sha256', Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64'))
    .update(`${id}.${timestamp}.`)
    .update(body)
    .digest('base64');
  return {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(timestamp),
    'webhook-signature': `v1,${signature}`,
  };
}

/** The body is never read: it may be endless, or repeat the URL. */
function outcomeOf(response: HttpResponse): Attempt {
  const { statusCode, headers } = response.destroy();
  if (statusCode >= 200 && statusCode < 300) return { error: null };
  const advice =
    statusCode >= 300 && statusCode < 400 ? ' Redirects are not followed: add its final URL.' : '';
  return {
    error: `The receiver answered HTTP ${statusCode}.${advice}`,
    retryAfterMs: waitIn(headers['retry-after'] ?? ''),
  };
}

function waitIn(retryAfter: string): number {
  return (/^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now()) || 0;
}
