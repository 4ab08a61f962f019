import { Readable } from 'node:stream';
import { UsageError } from '../trust/errors.js';
import { chunksOf } from './chunks.js';
import { evidenceZip } from './evidence/write.js';
import type { ExportFormat } from './formats.js';
import { csvText } from './report/csv.js';
import { cursorAtEnd, parseCursor } from './report/cursor.js';
import { eventsOf } from './report/events.js';
import { htmlText } from './report/html.js';
import { ocsfText } from './report/ocsf.js';
import type { Scope } from './scope.js';
import type { RecordSource } from './source.js';

/** For OCSF it also gives the cursor from which the next export goes on. */
export async function startExport(
  source: RecordSource,
  format: ExportFormat,
  scope: Scope,
  resumeFrom?: string,
): Promise<{ body: Readable; cursor?: string }> {
  if (resumeFrom !== undefined && (format !== 'ocsf' || scope.standing)) {
    throw new UsageError('A cursor goes only with the ocsf format, and not with "at".');
  }
  if (format === 'evidence') return { body: evidenceZip(source, scope) };
  if (format === 'html') return { body: streamOf(htmlText(source, scope)) };
  if (format === 'csv') return { body: streamOf(csvText(eventsOf(source, scope))) };
  const cursor = resumeFrom === undefined ? undefined : await parseCursor(resumeFrom, source);
  const body = streamOf(ocsfText(eventsOf(source, scope, cursor), source, cursor));
  return { body, cursor: await cursorAtEnd(source) };
}

function streamOf(text: AsyncIterable<string>): Readable {
  return Readable.from(chunksOf(text), { objectMode: false });
}
