import { createParser } from 'eventsource-parser';
import { mediaTypeOf } from '../../mcp/http/body.js';
import { Deadline } from './deadline.js';
import { malformedAnswer, parseAnswer, type Endpoint } from './endpoint.js';
import { FIRST_EVENT_MS, MAX_ANSWER_BYTES, MAX_SILENCE_MS } from './limits.js';
import { RegistryError } from './registry-error.js';

export interface WatchOptions {
  signal?: AbortSignal;
  onHeartbeat?: () => void;
}

/** Follows one stream, which never keeps the process alive. It resolves only when `signal` aborts. */
export async function followStatuses(
  endpoint: Endpoint,
  path: string,
  { signal, onHeartbeat }: WatchOptions,
  onStatus: (status: unknown) => void,
): Promise<void> {
  const silence = new Deadline(FIRST_EVENT_MS, signal);
  const parser = createParser({
    maxBufferSize: MAX_ANSWER_BYTES,
    onComment() {
      silence.restart(MAX_SILENCE_MS);
      onHeartbeat?.();
    },
    onEvent({ event, data }) {
      silence.restart(MAX_SILENCE_MS);
      if (event === 'status') onStatus(parseAnswer(data));
    },
    onError() {
      throw malformedAnswer();
    },
  });
  try {
    const response = await endpoint.open('GET', path, {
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

function brokenStream(): RegistryError {
  return new RegistryError(0, 'unreachable', "The registry's stream of statuses ended or fell silent.");
}
