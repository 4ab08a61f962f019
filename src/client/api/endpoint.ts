// One exchange with the registry: the token, the deadline, the size limit and the errors.
import { ConnectionError } from '../../mcp/connection.js';
import { readBody } from '../../mcp/http/body.js';
import { isLoopback } from '../../mcp/http/loopback.js';
import { request, type HttpResponse } from '../../mcp/http/request.js';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { UsageError } from '../../trust/errors.js';
import { Refusal, REFUSAL_CODES } from '../../trust/refusal.js';
import { Deadline } from './deadline.js';
import { DEFAULT_TIMEOUT_MS, MAX_ANSWER_BYTES, MAX_ERROR_BYTES } from './limits.js';
import { RegistryError } from './registry-error.js';

export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
  /** The call does not keep the process alive. */
  background?: boolean;
}

export interface Call extends CallOptions {
  query?: object;
  json?: unknown;
  bytes?: Uint8Array;
  /** Sending it twice does no harm. True for a GET. */
  repeatable?: boolean;
}

export class RegistryEndpoint {
  readonly #base: URL;
  readonly #token: string;

  constructor(url: string, token: string) {
    this.#base = registryUrl(url);
    this.#token = token;
  }

  /** `path` is taken below the registry's URL, which may have a path of its own. */
  urlOf(path: string, query: object = {}): URL {
    const url = new URL(this.#base.href.replace(/\/*$/, '') + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined && value !== null) url.searchParams.set(name, String(value));
    }
    return url;
  }

  async read(method: string, path: string, call: Call, maxBytes = MAX_ANSWER_BYTES): Promise<Buffer> {
    const deadline = new Deadline(call.timeoutMs ?? DEFAULT_TIMEOUT_MS, call.signal);
    try {
      return await readBody(await this.open(method, path, { ...call, signal: deadline.signal }), maxBytes);
    } catch (error) {
      throw asRegistryError(error);
    } finally {
      deadline.release();
    }
  }

  /** Resolves at the headers of a successful answer. Only `call.signal` bounds the time. */
  async open(method: string, path: string, call: Call): Promise<HttpResponse> {
    const { signal, background, repeatable, bytes, json } = call;
    const headers: Record<string, string> = { authorization: `Bearer ${this.#token}` };
    const body = bytes ?? (json === undefined ? undefined : JSON.stringify(json));
    if (body !== undefined) headers['content-type'] = bytes ? 'application/octet-stream' : 'application/json';
    const options = { method, headers, body, signal, background, repeatable, followRedirects: false };
    try {
      const response = await request(this.urlOf(path, call.query), options);
      if (response.statusCode >= 200 && response.statusCode < 300) return response;
      throw await failureOf(response);
    } catch (error) {
      throw asRegistryError(error);
    }
  }
}

export function registryUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new UsageError(
      "The registry's URL must look like https://registry.example.com, with no user, query or fragment.",
    );
  }
  if (url.protocol === 'http:' && !isLoopback(url.hostname)) {
    throw new UsageError(`A token is never sent over plain HTTP to ${url.host}. Use an https:// URL.`);
  }
  return url;
}

export function parseAnswer(text: string): JsonObject {
  const answer = objectIn(text);
  if (answer) return answer;
  throw malformedAnswer();
}

export function malformedAnswer(): RegistryError {
  return new RegistryError(
    0,
    'malformed',
    "The answer is not a toolvouch registry's. Check the registry's URL and any proxy in between.",
  );
}

function objectIn(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

async function failureOf(response: HttpResponse): Promise<Error> {
  const { statusCode, headers } = response;
  const text = await readBody(response, MAX_ERROR_BYTES).then(String, () => '');
  const { code, message } = objectIn(text) ?? {};
  const retryAfter = /^\d{1,6}$/.test(headers['retry-after'] ?? '')
    ? Number(headers['retry-after'])
    : undefined;
  if (typeof code !== 'string' || typeof message !== 'string') {
    const advice =
      statusCode < 400
        ? 'Redirects are not followed: give its final URL.'
        : 'Check its URL, and that it runs.';
    return new RegistryError(
      statusCode,
      'http',
      `The registry answered HTTP ${statusCode}. ${advice}`,
      retryAfter,
    );
  }
  const refusal = statusCode === 422 ? REFUSAL_CODES.find((known) => known === code) : undefined;
  return refusal ? new Refusal(refusal, message) : new RegistryError(statusCode, code, message, retryAfter);
}

export function asRegistryError(error: unknown): unknown {
  return error instanceof ConnectionError
    ? new RegistryError(0, 'unreachable', `The registry gave no usable answer. ${error.message}`)
    : error;
}
