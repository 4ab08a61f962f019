import { readBody } from '../body.js';
import { MAX_OAUTH_BYTES, OAUTH_REQUEST_MS } from '../limits.js';
import { request } from '../request.js';
import { checkedUrl, lookupWithin, type Reach } from './reach.js';

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** The only way out for the SDK's OAuth functions: checked URLs, bounded answers, and none of the user's headers. */
export function fetchWithin(reach: Reach): Fetch {
  return async (url, init) => {
    const response = await request(checkedUrl(url, reach), {
      method: init?.method,
      headers: Object.fromEntries(new Headers(init?.headers)),
      body: (init?.body as string | URLSearchParams | undefined)?.toString(),
      signal: AbortSignal.timeout(OAUTH_REQUEST_MS),
      lookup: lookupWithin(reach),
    });
    const body = await readBody(response, MAX_OAUTH_BYTES);
    return new Response(body.toString() || null, { status: response.statusCode });
  };
}
