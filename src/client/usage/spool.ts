// Reports wait on disk, one file each, until the registry has them. Guards share the folder and take no lock.
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../private-file.js';
import { MAX_SPOOL_BYTES, MAX_SPOOLED_REPORTS } from './limits.js';
import type { UsageReport } from './report.js';

export function newRunId(): string {
  return randomBytes(16).toString('hex');
}

/** Each run's reports in order, oldest run first, and the notes of overflow last. */
export function spooledNames(folder: string): string[] {
  return existsSync(folder)
    ? readdirSync(folder)
        .filter((name) => name.endsWith('.json'))
        .sort()
    : [];
}

/** The fingerprint of the token under which a spooled report was made. */
export function makerOf(name: string): string | undefined {
  return /_([0-9a-f]{32})_\d+\.json$/.exec(name)?.[1];
}

/** It is synchronous, so that it also works while the process exits. */
export function spool(folder: string, maker: string, report: UsageReport): void {
  const text = JSON.stringify(report);
  const size = Buffer.byteLength(text);
  const names = spooledNames(folder);
  // A name ends in its file's size, so that the total takes one call.
  const bytes = names.reduce((sum, name) => sum + Number(/_(\d+)\.json$/.exec(name)?.[1] ?? 0), size);
  if (names.length < MAX_SPOOLED_REPORTS && bytes <= MAX_SPOOL_BYTES) {
    const sequence = String(report.sequence).padStart(9, '0');
    writePrivateFile(
      join(folder, `${Date.parse(report.startedAt)}_${report.run}_${sequence}_${maker}_${size}.json`),
      text,
    );
    return;
  }
  const note = join(folder, `overflow_${report.server}_${maker}_0.json`);
  if (existsSync(note)) return;
  const startedAt = report.counts[0]?.firstAt ?? report.writtenAt;
  const overflow = { ...report, run: newRunId(), sequence: 0, end: 'overflowed', startedAt, counts: [] };
  writePrivateFile(note, JSON.stringify(overflow));
}
