// Streams an export from the registry, and tells how far it has come.
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { CURSOR_HEADER, ENTRIES_HEADER } from '../audit/formats.js';
import { EXPORT_SILENCE_MS } from '../audit/limits.js';
import { Deadline } from '../client/api/deadline.js';
import { RegistryEndpoint, malformedAnswer } from '../client/api/endpoint.js';
import { RegistryError } from '../client/api/registry-error.js';
import type { HttpResponse } from '../mcp/http/request.js';
import { UsageError } from '../trust/errors.js';
import { notify } from './output.js';

const PROGRESS_MS = 2000;

export interface Downloaded {
  entries: number;
  bytes: number;
  cursor?: string;
}

export async function download(
  endpoint: RegistryEndpoint,
  query: object,
  file: Writable,
): Promise<Downloaded> {
  const silence = new Deadline(EXPORT_SILENCE_MS, undefined);
  let bytes = 0;
  const progress = setInterval(() => notify(`${sizeOf(bytes)} so far`), PROGRESS_MS);
  async function* counted(response: HttpResponse): AsyncGenerator<Buffer> {
    try {
      for await (const chunk of response as AsyncIterable<Buffer>) {
        silence.restart(EXPORT_SILENCE_MS);
        bytes += chunk.length;
        yield chunk;
      }
    } catch (error) {
      if (file.errored) throw error;
      throw new RegistryError(
        0,
        'unreachable',
        "The export broke off. Try again, and see the registry's log.",
      );
    }
  }
  try {
    const response = await endpoint.open('GET', '/v1/export', { query, signal: silence.signal });
    const entries = Number(response.headers[ENTRIES_HEADER]);
    if (!(entries > 0)) {
      response.destroy();
      throw malformedAnswer();
    }
    await pipeline(counted(response), file);
    return { entries, bytes, cursor: response.headers[CURSOR_HEADER]?.toString() };
  } catch (error) {
    throw error instanceof RegistryError && error.status === 400 ? new UsageError(error.message) : error;
  } finally {
    clearInterval(progress);
    silence.release();
  }
}

export function sizeOf(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
