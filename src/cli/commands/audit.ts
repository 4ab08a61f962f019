import { once } from 'node:events';
import type { Command } from 'commander';
import { auditEvidence, type Audited } from '../../audit/evidence/audit.js';
import { readSince, type Since } from '../../audit/evidence/since.js';
import { limitGarbage } from '../../audit/garbage.js';
import { describeScope, standingScope } from '../../audit/scope.js';
import { GAP_CAUSES } from '../../audit/usage/gaps.js';
import { Home } from '../../client/home.js';
import { checkForkFile } from '../../client/status/fork-file.js';
import { readText } from '../../client/text-file.js';
import { isoTime } from '../../time/text.js';
import { UsageError } from '../../trust/errors.js';
import { MAX_TRUST_FILE_BYTES } from '../../trust/limits.js';
import { Refusal } from '../../trust/refusal.js';
import { parseTrust, rootFingerprint, type Trust } from '../../trust/trust-file.js';
import { jsonText, print, printJson, printStyled, printTable } from '../output.js';

/** Of each list. `--json` gives them whole. */
const ROWS_SHOWN = 200;
const TIMES = ['from', 'to', 'until', 'noticedAt'];

interface Options {
  trust?: string;
  since?: string;
  json?: boolean;
}

export default function audit(command: Command): void {
  command
    .argument('<file>', 'an evidence export, zipped or not, or the evidence of a fork')
    .option('--trust <file>', "the organisation's trust.json (default: this machine's)")
    .option('--since <checkpoint>', "a checkpoint file, an export or a monitor's folder that you have kept")
    .option('--json', 'print the result as JSON')
    .action(async (file: string, options: Options) => {
      limitGarbage();
      const trust = trustOf(options.trust);
      let since: Since | undefined;
      try {
        await refuseProvedFork(file, trust);
        since = options.since === undefined ? undefined : await readSince(options.since);
        const audited = await auditEvidence(file, trust, since);
        if (options.json) await printAsJson(audited);
        else printAudited(audited, trust);
      } catch (error) {
        if (options.json && error instanceof Refusal)
          printJson({ sound: false, code: error.code, message: error.message });
        throw error;
      } finally {
        since?.close?.();
      }
    });
}

function trustOf(path: string | undefined): Trust {
  if (path !== undefined) return parseTrust(readText(path, MAX_TRUST_FILE_BYTES), path);
  const found = new Home().findTrust();
  if (found) return found.trust;
  throw new UsageError(
    "An export cannot vouch for itself. Get the organisation's trust.json by another way than the export, and name it with --trust.",
  );
}

async function refuseProvedFork(file: string, trust: Trust): Promise<void> {
  const fork = await checkForkFile(file, trust);
  if (!fork) return;
  const { earlier, later } = fork;
  throw new Refusal(
    'forked',
    `The file proves that the key of the log ${later.origin} signed two histories, of ${earlier.size} and of ${later.size} entries. Treat that key as compromised.`,
  );
}

function printAudited(audited: Audited, trust: Trust): void {
  const { entries, checkpoint, anchor, scope, usage } = audited;
  print(
    anchor
      ? `The export is sound, and extends your checkpoint of ${anchor.size} entries.`
      : 'The export is sound, and unanchored: whoever holds the log key could have left entries out. Keep it, and name it with --since next time.',
  );
  print(`
Organisation  ${audited.organisation}, with the root keys ${rootFingerprint(trust.roots)}
Exported      ${audited.exportedAt}, for ${describeScope(scope)}
Entries       ${entries.all} (policies ${entries.policy}, approvals ${entries.approval}, rejections ${entries.rejection}, revocations ${entries.revocation}, usage commitments ${entries.usage})
Checkpoint    ${checkpoint.origin}, size ${checkpoint.size}, root ${checkpoint.root}
Agents claim  ${usage.allowed} uses allowed, ${usage.refused} refused and ${usage.observed} only observed, in ${usage.reports} reports`);
  const { from, to } = standingScope(scope, Date.parse(audited.exportedAt));
  printList(
    `Approved ${from === to ? 'at' : `between ${isoTime(from)} and`} ${isoTime(to)}`,
    ['SERVER', 'DIGEST', 'APPROVERS', 'QUORUM', 'POLICY', ...(from === to ? [] : ['FROM', 'UNTIL'])],
    audited.approved,
    (it) => [
      ...[it.server, it.digest, it.approvers.join(', '), String(it.needed), String(it.policyVersion)],
      ...(from === to ? [] : [isoTime(it.from), `${isoTime(it.until)} (${it.ending})`]),
    ],
  );
  if (audited.observed.length > 0) {
    const title = 'Observe mode, in which guards let refusals through';
    printList(title, ['SERVERS', 'FROM', 'UNTIL'], audited.observed, (it) => [
      it.servers,
      isoTime(it.from),
      isoTime(it.until),
    ]);
  }
  if (usage.gaps.length > 0) {
    printList("Gaps in the agents' reports", ['FROM', 'TO', 'SERVER', 'CAUSE'], usage.gaps, (it) => [
      isoTime(it.from),
      isoTime(it.to),
      it.server ?? 'any',
      GAP_CAUSES[it.cause],
    ]);
  }
  for (const note of audited.notes) print(`\nNote: ${note}`);
}

function printList<Row>(title: string, heading: string[], rows: Row[], cells: (row: Row) => string[]): void {
  print(`\n${title}:${rows.length === 0 ? ' nothing' : ''}`);
  if (rows.length > 0) printTable(heading, rows.slice(0, ROWS_SHOWN).map(cells));
  if (rows.length > ROWS_SHOWN) print(`and ${rows.length - ROWS_SHOWN} more, which --json lists`);
}

/** A long log's approvals are written one at a time, since all of them make too long a text. */
async function printAsJson({ approved, scope, observed, usage, ...rest }: Audited): Promise<void> {
  const summary = jsonText({
    ...{ sound: true, verdict: rest.anchor ? 'anchored' : 'unanchored', ...rest },
    scope: withIsoTimes(scope),
    observed: observed.map(withIsoTimes),
    usage: { ...usage, gaps: usage.gaps.map(withIsoTimes) },
  });
  printStyled(`${summary.slice(0, -'\n}'.length)},\n  "approved": [`);
  for (const [at, standing] of approved.entries()) {
    printStyled(
      jsonText(withIsoTimes(standing)).replace(/^/gm, '    ') + (at < approved.length - 1 ? ',' : ''),
    );
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
  }
  printStyled('  ]\n}');
}

function withIsoTimes(timed: object): object {
  return Object.fromEntries(
    Object.entries(timed).map(([key, value]: [string, unknown]) => [
      key,
      TIMES.includes(key) && typeof value === 'number' ? isoTime(value) : value,
    ]),
  );
}
