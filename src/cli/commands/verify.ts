import { Option, type Command } from 'commander';
import { checkTarget } from '../../client/check.js';
import { Home } from '../../client/home.js';
import type { Approved } from '../../client/standing.js';
import { openStanding } from '../../client/status/source.js';
import { verify } from '../../client/status/verify.js';
import { diffSnapshots } from '../../snapshot/diff/diff.js';
import { digestOf, encodeSnapshot, isDigest, spelledAsDigest, type Digest } from '../../snapshot/snapshot.js';
import { UsageError } from '../../trust/errors.js';
import { checkServerName } from '../../trust/names.js';
import { Refusal } from '../../trust/refusal.js';
import { addCapturingOptions, captureOptionsOf, type CapturingOptions } from '../capturing.js';
import { markdownReport } from '../diff/markdown.js';
import type { DriftReport } from '../diff/report.js';
import { sarifReport } from '../diff/sarif.js';
import { printDiff } from '../diff/terminal.js';
import { print, printJson } from '../output.js';
import { addTarget, targetOf, type TargetOptions } from '../target.js';

interface Options extends TargetOptions, CapturingOptions {
  format: 'text' | 'json' | 'markdown' | 'sarif';
  file: string;
}

interface Outcome extends Partial<Pick<DriftReport, 'digest' | 'diff'>> {
  approval?: Omit<Approved, 'snapshot'>;
  refusal?: Refusal;
}

export default function define(command: Command): void {
  addCapturingOptions(addTarget(command, 'SERVER [options] (DIGEST | --url URL | -- COMMAND [ARG…])'))
    .addOption(
      new Option('--format <format>', 'how to report')
        .choices(['text', 'json', 'markdown', 'sarif'])
        .default('text'),
    )
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
    .option('--file <path>', 'the file to which SARIF results are attached', '.mcp.json')
    .action(async (server: string, words: string[], options: Options) => {
      checkServerName(server);
      const digest = digestIn(words);
      if (digest && (options.url ?? options.urlEnv) !== undefined) {
        throw new UsageError('Give either a digest or a URL. With a digest, the live server is not checked.');
      }
      const outcome = await (
        digest ? checkDigest(server, digest) : checkServer(server, words, options)
      ).catch((error: unknown): Outcome => {
        if (error instanceof Refusal) return { digest, refusal: error };
        throw error;
      });
      report(server, outcome, options);
      if (outcome.refusal) throw outcome.refusal;
    });
}

function digestIn([word, ...rest]: string[]): Digest | undefined {
  if (word === undefined || rest.length > 0 || !/^(?:sha256:|[\da-f]{12,}$)/i.test(word)) return undefined;
  const digest = spelledAsDigest(word);
  if (isDigest(digest)) return digest;
  throw new UsageError(
    'A digest is "sha256:" and 64 hexadecimal digits. Copy it whole from `toolvouch list --json`.',
  );
}

async function checkDigest(server: string, digest: Digest): Promise<Outcome> {
  return { digest, approval: await verify({ server, digest }) };
}

async function checkServer(server: string, words: string[], options: Options): Promise<Outcome> {
  const home = new Home();
  const target = targetOf(words, options, home);
  const source = openStanding({ server, home });
  try {
    const checked = await checkTarget(server, target, source, captureOptionsOf(options));
    if (!checked.refusal) return { digest: checked.approval.digest, approval: checked.approval };
    const { refusal, approval, shown } = checked;
    const baseline = approval && { snapshot: approval.snapshot, exclude: [] };
    return {
      digest: digestOf(encodeSnapshot(shown)),
      refusal,
      diff: approval && diffSnapshots(baseline, shown),
    };
  } finally {
    source.close();
  }
}

function report(
  server: string,
  { digest, approval, refusal, diff }: Outcome,
  { format, file }: Options,
): void {
  const refused = refusal && { code: refusal.code, message: refusal.message };
  if (format === 'json') {
    const { approvers, signedAt, expiresAt, terms } = approval ?? {};
    printJson({ server, digest, allowed: !refusal, ...refused, approvers, signedAt, expiresAt, terms, diff });
  } else if (format === 'text') {
    if (diff) printDiff(diff);
    if (approval)
      print(
        `${server} is approved as ${approval.digest} by ${approval.approvers.join(', ')}, until ${approval.expiresAt.toISOString()}.`,
      );
  } else {
    const drift = { server, digest, refusal: refused, diff, file };
    if (format === 'sarif') printJson(sarifReport(drift));
    else print(markdownReport(drift));
  }
}
