import { mediaTypeOf } from '../../mcp/http/body.js';
import { readEvents } from '../../mcp/http/event-stream.js';
import { Deadline } from './deadline.js';
import { asRegistryError, malformedAnswer, parseAnswer, type RegistryEndpoint } from './endpoint.js';
import { FIRST_EVENT_MS, MAX_ANSWER_BYTES, MAX_SILENCE_MS } from './limits.js';
import { RegistryError } from './registry-error.js';

export interface WatchOptions {
  signal?: AbortSignal;
}

/** Follows one stream, which never keeps the process alive. It resolves only when `signal` aborts. */
export async function followStatuses(
  endpoint: RegistryEndpoint,
  path: string,
  { signal }: WatchOptions,
  onStatus: (status: unknown) => void,
): Promise<void> {
  const silence = new Deadline(FIRST_EVENT_MS, signal);
  try {
    const response = await endpoint.open('GET', path, { signal: silence.signal, background: true });
    if (mediaTypeOf(response) !== 'text/event-stream') {
      response.destroy();
      throw malformedAnswer();
    }
    const ended = readEvents(
      response,
      (type, data) => {
        if (type === 'status') onStatus(parseAnswer(data.toString()));
      },
      MAX_ANSWER_BYTES,
    );
    response.on('data', () => silence.restart(MAX_SILENCE_MS));
    await ended;
    throw new RegistryError(0, 'unreachable', "The registry's stream of statuses ended or fell silent.");
  } catch (error) {
    if (!signal?.aborted) throw asRegistryError(error);
  } finally {
    silence.release();
  }
}
