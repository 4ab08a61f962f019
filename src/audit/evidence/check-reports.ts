// A batch is there whole or shown as a gap, and a report's text is there exactly when the scope covers its seal.
import { z } from 'zod';
import { parseJson, unsound } from '../record.js';
import { coversUse } from '../scope.js';
import type { UsageStep } from '../step.js';
import { Gaps } from '../usage/gaps.js';
import { BatchHash, receivedShape, sealOf, sealShape, type Seal } from '../usage/report.js';
import { coversReport, FILES, reportLine } from './format.js';
import type { Lines } from './lines.js';
import type { Manifest } from './manifest.js';

const lineShape = z.object({ seal: sealShape, agentClaim: z.string().optional() });

export class ReportCheck {
  readonly gaps: Gaps;
  readonly totals = { reports: 0, allowed: 0, refused: 0, observed: 0 };
  readonly #batches = new Set<string>();

  constructor(
    private readonly lines: Lines,
    private readonly manifest: Manifest,
  ) {
    this.gaps = new Gaps(manifest.scope, manifest.heldSince);
  }

  async check(step: UsageStep): Promise<void> {
    const { position, commitment } = step;
    const isHeld = (await this.lines.peek())?.startsWith(`{"commitment":${position},`) ?? false;
    this.gaps.addBatch(step, isHeld);
    if (!isHeld) return;
    if (this.#batches.has(commitment.batch)) throw unsound('Its reports have been counted before.');
    this.#batches.add(commitment.batch);
    const hash = new BatchHash();
    for (let left = commitment.reports; left > 0; left--) hash.add(this.#open(await this.lines.take(), step));
    if (hash.digest() !== commitment.batch) throw differs();
  }

  #open(line: string | undefined, step: UsageStep): Seal {
    const parsed = lineShape.safeParse(parseJson(line ?? 'null')).data;
    if (!parsed) throw differs();
    const { seal, agentClaim: text } = parsed;
    if (reportLine(step.position, { seal, text }) !== line) throw differs();
    if (coversReport(this.manifest.scope, seal) !== (text !== undefined)) {
      throw unsound(`The reports in ${FILES.reports} are not those that the export's filter selects.`);
    }
    const report = text === undefined ? undefined : receivedShape.safeParse(parseJson(text)).data;
    if (text !== undefined && JSON.stringify(report && sealOf(report, text)) !== JSON.stringify(seal))
      throw differs();
    this.gaps.addReport(seal, step, report?.agent);
    if (report) this.totals.reports += 1;
    const uses = report?.counts.filter((use) => coversUse(this.manifest.scope, use)) ?? [];
    for (const { outcome, observed, count } of uses) {
      this.totals[observed ? 'observed' : outcome === 'allowed' ? 'allowed' : 'refused'] += count;
    }
    return seal;
  }
}

function differs(): Error {
  return unsound(`The reports in ${FILES.reports} are not those that it commits to.`);
}
