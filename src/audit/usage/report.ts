// A guard's report as the registry keeps it. It is the agent's own claim: only its arrival is vouched for.
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { MAX_COUNTS_PER_REPORT, MAX_HOST_LENGTH } from '../../client/usage/limits.js';
import type { UsageReport } from '../../client/usage/report.js';
import { MAX_NAME_LENGTH } from '../../snapshot/limits.js';
import { DIGEST_PATTERN, digestOf, type Digest } from '../../snapshot/snapshot.js';
import { NAME } from '../../trust/names.js';
import { REFUSAL_CODES } from '../../trust/refusal.js';

export interface ReceivedReport extends UsageReport {
  /** The name of the token that sent it. */
  agent: string;
}

/** What an export shows of a report that its filter leaves out: enough to prove that, and nothing personal. */
export interface Seal {
  server: string;
  run: string;
  sequence: number;
  end: UsageReport['end'];
  /** In milliseconds: the run's start, and the first and last moments that the report speaks of. */
  startedAt: number;
  from: number;
  to: number;
  /** Of the report's text, whose random run id keeps it from being guessed. */
  digest: Digest;
}

export interface SealedReport {
  seal: Seal;
  /** A `ReceivedReport`, as JSON. */
  text?: string;
}

const digest = z.string().regex(DIGEST_PATTERN) as unknown as z.ZodType<Digest, Digest>;
const time = z.iso.datetime().max(30);
const run = z.string().regex(/^[0-9a-f]{32}$/);
const sequence = z.int().min(0);
const end = z.enum(['open', 'closed', 'overflowed']);
const milliseconds = z.int().min(-1e14).max(1e15);

export const reportShape = z.strictObject({
  server: z.string().regex(NAME),
  host: z.string().max(MAX_HOST_LENGTH),
  run,
  sequence,
  end,
  startedAt: time,
  writtenAt: time,
  counts: z
    .array(
      z.strictObject({
        item: z.string().max(2 * MAX_NAME_LENGTH),
        digest: digest.nullable(),
        outcome: z.enum(['allowed', ...REFUSAL_CODES]),
        observed: z.boolean(),
        count: z.int().min(1),
        firstAt: time,
        lastAt: time,
      }),
    )
    .max(MAX_COUNTS_PER_REPORT),
}) satisfies z.ZodType<UsageReport>;

export const receivedShape = reportShape.extend({ agent: z.string() }) satisfies z.ZodType<ReceivedReport>;

export const sealShape = z.strictObject({
  server: z.string().regex(NAME),
  run,
  sequence,
  end,
  startedAt: milliseconds,
  from: milliseconds,
  to: milliseconds,
  digest,
}) satisfies z.ZodType<Seal>;

export function sealOf(report: ReceivedReport, text: string): Seal {
  const { server, run, sequence, end, counts } = report;
  const times = [report.writtenAt, ...counts.flatMap(({ firstAt, lastAt }) => [firstAt, lastAt])].map(
    Date.parse,
  );
  const [startedAt, from, to] = [Date.parse(report.startedAt), Math.min(...times), Math.max(...times)];
  return { server, run, sequence, end, startedAt, from, to, digest: digestOf(Buffer.from(text)) };
}

/** What the log commits to: the hash of a batch's seals, in order. */
export class BatchHash {
  readonly #hash = createHash('sha256');

  add(seal: Seal): void {
    this.#hash.update(`${JSON.stringify(seal)}\n`);
  }

  digest(): Digest {
    return `sha256:${this.#hash.digest('hex')}`;
  }
}
