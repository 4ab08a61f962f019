import { createWriteStream, rmSync } from 'node:fs';
import { randomBytes } from 'node:crypto';
import { open, rename, rm, stat } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Option, type Command } from 'commander';
import { CURSOR_HEADER, ENTRIES_HEADER, FORMAT_NAMES, type Format } from '../../audit/formats.js';
import { EXPORT_SILENCE_MS } from '../../audit/limits.js';
import { describeScope, parseScope, type ScopeWords } from '../../audit/scope.js';
import { Deadline } from '../../client/api/deadline.js';
import { RegistryEndpoint, malformedAnswer } from '../../client/api/endpoint.js';
import { RegistryError } from '../../client/api/registry-error.js';
import { Home } from '../../client/home.js';
import type { HttpResponse } from '../../mcp/http/request.js';
import { messageOf, UsageError } from '../../trust/errors.js';
import { notify, print, printJson } from '../output.js';

const PROGRESS_MS = 2000;

interface Options extends ScopeWords {
  format: Format;
  out: string;
  cursor?: string;
  json?: boolean;
}

export default function exportRecord(command: Command): void {
  command
    .addOption(new Option('--format <format>', 'what to write').choices(FORMAT_NAMES).makeOptionMandatory())
    .requiredOption('--out <file>', 'the file to write, or - for standard output')
    .option('--server <name>', 'only this server')
    .option('--from <date>', 'from the start of this day or time, in UTC unless it names an offset')
    .option('--to <date>', 'to the end of this day or time')
    .option('--at <date>', 'what was approved on this day or at this time')
    .option('--cursor <cursor>', 'for ocsf: go on from where an earlier export ended')
    .option('--json', 'print the result as JSON')
    .action(async ({ out, json, ...query }: Options) => {
      const scope = parseScope(query, new Date());
      if (out === '-' && json) throw new UsageError('--json needs standard output, so give --out a file.');
      const home = new Home();
      const endpoint = new RegistryEndpoint(home.trust().registry, home.token());
      const { entries, bytes, cursor } = await writing(out, (file) => {
        notify(`Exporting ${describeScope(scope)}.`);
        return download(endpoint, query, file);
      });
      if (json) {
        printJson({ file: out, format: query.format, entries, bytes, cursor });
        return;
      }
      const say = out === '-' ? notify : print;
      say(
        `Wrote ${sizeOf(bytes)} to ${out === '-' ? 'standard output' : out}, from a record of ${entries} entries.`,
      );
      if (cursor) say(`To go on from here next time, add: --cursor ${cursor}`);
      if (query.format === 'evidence') say('Verify it with `toolvouch audit`.');
    });
}

async function download(
  endpoint: RegistryEndpoint,
  query: object,
  file: Writable,
): Promise<{ entries: number; bytes: number; cursor?: string }> {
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

/** A file appears whole or not at all. It holds personal data, so only its owner can read it. */
async function writing<Result>(out: string, write: (file: Writable) => Promise<Result>): Promise<Result> {
  if (out === '-') return write(process.stdout);
  const found = await stat(out).catch(() => undefined);
  if (found?.isDirectory()) throw new UsageError(`${out} is a folder. Give --out the name of a file.`);
  if (found && !found.isFile()) return write(createWriteStream(out));
  const partial = `${out}.${randomBytes(4).toString('hex')}.partial`;
  const file = await open(partial, 'wx', 0o600).catch((error: unknown) => {
    throw new UsageError(`Cannot write ${out}: ${messageOf(error)}. Check the folder and its permissions.`);
  });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, () => {
      rmSync(partial, { force: true });
      process.kill(process.pid, signal);
    });
  }
  const stream = file.createWriteStream({ flush: true });
  try {
    const result = await write(stream);
    await rename(partial, out);
    return result;
  } finally {
    stream.destroy();
    await rm(partial, { force: true });
  }
}

function sizeOf(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
