import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { ZipFile } from 'yazl';
import type { Digest } from '../../snapshot/snapshot.js';
import type { BundleJson } from '../../trust/bundle.js';
import { chunksOf } from '../chunks.js';
import { BUNDLES_AT_ONCE, SNAPSHOTS_AT_ONCE } from '../limits.js';
import { bearsOn, type Scope } from '../scope.js';
import type { RecordSource } from '../source.js';
import type { DecisionStep, Step } from '../step.js';
import {
  bundleLine,
  coversReport,
  FILES,
  MANIFEST,
  reportLine,
  snapshotLine,
  stepLine,
  trustedRootText,
  type FileName,
} from './format.js';
import { manifestText } from './manifest.js';

type Text = AsyncIterable<string> | Iterable<string>;

/** Each file is read from the source only as fast as the zip is taken. */
export function evidenceZip(source: RecordSource, scope: Scope): Readable {
  const { policy, checkpoints, heldSince, now } = source;
  const zip = new ZipFile();
  const output = zip.outputStream;
  if (!(output instanceof Readable)) throw new TypeError('The zip library gave no stream.');
  const files = {} as Record<FileName, Digest>;
  let reading: Readable | undefined;
  const fail = (error: Error): unknown => output.destroy(error);
  zip.on('error', fail);
  output.on('close', () => reading?.destroy());

  const add = (name: string, chunks: () => AsyncIterable<Buffer>): void =>
    zip.addReadStreamLazy(name, { mtime: now, compressionLevel: 1 }, (give) => {
      reading = Readable.from(chunks(), { objectMode: false }).on('error', fail);
      give(null, reading);
    });
  const texts: Record<FileName, Text> = {
    [FILES.policies]: stepLines(source.steps({ kinds: ['policy'] })),
    [FILES.entries]: stepLines(source.steps()),
    [FILES.bundles]: bundleLines(source, scope),
    [FILES.snapshots]: snapshotLines(source, scope),
    [FILES.reports]: reportLines(source, scope),
    [FILES.checkpoint]: checkpoints.slice(-1),
    [FILES.trustedRoot]: [trustedRootText(policy)],
  };
  for (const name of Object.values(FILES)) {
    add(name, async function* () {
      const hash = createHash('sha256');
      for await (const chunk of chunksOf(texts[name])) {
        hash.update(chunk);
        yield chunk;
      }
      files[name] = `sha256:${hash.digest('hex')}`;
    });
  }
  const manifest = {
    organisation: policy.organisation,
    exportedAt: now.toISOString(),
    scope,
    checkpoints,
    heldSince,
    files,
  };
  add(MANIFEST, () => chunksOf([manifestText(manifest, (payload) => source.sign(payload))]));
  zip.end();
  return output;
}

async function* stepLines(steps: AsyncIterable<Step>): AsyncGenerator<string> {
  for await (const step of steps) yield `${stepLine(step)}\n`;
}

async function* bundleLines(source: RecordSource, scope: Scope): AsyncGenerator<string> {
  const waiting: DecisionStep[] = [];
  async function* lines(steps: DecisionStep[]): AsyncGenerator<string> {
    const bundles = await source.bundles(steps);
    for (const [at, step] of steps.entries()) yield `${bundleLine(step, bundles[at] as BundleJson)}\n`;
  }
  for await (const step of source.steps({ server: scope.server })) {
    if ('decision' in step && bearsOn(scope, step.decision, step.loggedAt)) waiting.push(step);
    if (waiting.length === BUNDLES_AT_ONCE) yield* lines(waiting.splice(0));
  }
  yield* lines(waiting);
}

async function* snapshotLines(source: RecordSource, scope: Scope): AsyncGenerator<string> {
  const written = new Set<Digest>();
  const waiting: Digest[] = [];
  async function* lines(digests: Digest[]): AsyncGenerator<string> {
    for await (const { digest, bytes } of source.snapshots(digests)) yield `${snapshotLine(digest, bytes)}\n`;
  }
  for await (const step of source.steps({ kinds: ['approval'], server: scope.server })) {
    const digest = 'decision' in step && bearsOn(scope, step.decision, step.loggedAt) && step.decision.digest;
    if (!digest || written.has(digest)) continue;
    written.add(digest);
    if (waiting.push(digest) === SNAPSHOTS_AT_ONCE) yield* lines(waiting.splice(0));
  }
  yield* lines(waiting);
}

async function* reportLines(source: RecordSource, scope: Scope): AsyncGenerator<string> {
  for await (const step of source.steps({ kinds: ['usage'] })) {
    if (step.kind !== 'usage') continue;
    for await (const report of source.reports(step, (seal) => coversReport(scope, seal))) {
      yield `${reportLine(step.position, report)}\n`;
    }
  }
}
