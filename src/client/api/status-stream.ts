import { createParser } from 'eventsource-parser';
import { mediaTypeOf } from '../../mcp/http/body.js';
import type { JsonObject } from '../../snapshot/json.js';
import { Deadline } from './deadline.js';
import { malformedAnswer, parseAnswer, type Endpoint } from './endpoint.js';
import { FIRST_EVENT_MS, MAX_ANSWER_BYTES, MAX_SILENCE_MS } from './limits.js';
import { RegistryError } from './registry-error.js';
import type { StatusUpdate } from './types.js';

export interface WatchOptions {
  /** The size of the newest checkpoint that the caller holds. */
  since?: number;
  signal?: AbortSignal;
}

/** Follows one stream, which never keeps the process alive. It resolves only when `signal` aborts. */
export async function followStatuses(
  endpoint: Endpoint,
  path: string,
  { since, signal }: WatchOptions,
  onUpdate: (update: StatusUpdate) => void,
): Promise<void> {
  const silence = new Deadline(FIRST_EVENT_MS, signal);
  const parser = createParser({
    maxBufferSize: MAX_ANSWER_BYTES,
    onComment: () => silence.restart(MAX_SILENCE_MS),
    onEvent({ event, data }) {
      silence.restart(MAX_SILENCE_MS);
      if (event === 'status') onUpdate(asStatusUpdate(parseAnswer(data)));
    },
    onError() {
      throw malformedAnswer();
    },
  });
  try {
    const response = await endpoint.open('GET', path, {
      query: { since },
      signal: silence.signal,
      background: true,
    });
    await new Promise<never>((_, reject) => {
      response.on('error', () => reject(brokenStream())).on('close', () => reject(brokenStream()));
      response.setEncoding('utf8').on('data', (text: string) => {
        try {
          if (mediaTypeOf(response) !== 'text/event-stream') throw malformedAnswer();
          parser.feed(text);
        } catch (error) {
          reject(error instanceof Error ? error : malformedAnswer());
          response.destroy();
        }
      });
    });
  } catch (error) {
    if (!signal?.aborted) throw error;
  } finally {
    silence.release();
  }
}

export function asStatusUpdate({ status, from, consistency }: JsonObject): StatusUpdate {
  if (typeof from !== 'number') throw malformedAnswer();
  return { status, from, consistency: asHashes(consistency) };
}

export function asHashes(value: unknown): string[] {
  if (Array.isArray(value) && value.every((hash) => typeof hash === 'string')) return value;
  throw malformedAnswer();
}

function brokenStream(): RegistryError {
  return new RegistryError(0, 'unreachable', "The registry's stream of statuses ended or fell silent.");
}
