import { Option, type Command } from 'commander';
import { Home } from '../../client/home.js';
import { fetchPolicy, fetchStatus } from '../../client/status/fresh.js';
import { checkAllowed } from '../../signing/drafts.js';
import { formatDuration, parseDuration } from '../../signing/duration.js';
import { draftRenewal, dueIn, serversDue, type Due } from '../../signing/renewal.js';
import { decide } from '../../signing/submit.js';
import { timeText } from '../../time/text.js';
import type { Approval } from '../../trust/decision.js';
import { messageOf, UsageError } from '../../trust/errors.js';
import { EXPIRY_WARNING_MS } from '../../trust/limits.js';
import { checkServerName } from '../../trust/names.js';
import { fail } from '../exit.js';
import { notify, print, printJson, printTable } from '../output.js';
import { checkCanConfirm, confirm } from '../prompts.js';
import { addSignerOptions, chooseSigner, type SignerOptions } from '../signing/choose-signer.js';
import { printOutcome } from '../signing/show-outcome.js';
import { termsText } from '../signing/wording.js';

interface Options extends SignerOptions {
  within: string;
  expires?: string;
  reason: string;
  ticket?: string;
  approver?: string;
  json?: boolean;
  yes?: boolean;
}

export default function (command: Command): void {
  addSignerOptions(command)
    .argument('[servers...]', 'only these servers')
    .option('--within <duration>', 'renew what expires this soon', formatDuration(EXPIRY_WARNING_MS / 1000))
    .option(
      '--expires <duration>',
      "how long each renewal lasts (default: 90d, or the policy's most if that is less)",
    )
    .option('--reason <text>', 'why, for the log', 'Renewed with the same digest and terms')
    .option('--ticket <id>', "the change ticket (default: the earlier approval's)")
    .option('--approver <name>', 'with --keyless, your name in the policy')
    .addOption(new Option('--json', 'print what is due as JSON, and sign nothing').conflicts('yes'))
    .option('--yes', 'do not ask for confirmation')
    .action(renew);
}

async function renew(named: string[], options: Options): Promise<void> {
  if (!options.json) checkCanConfirm(options.yes);
  const before = new Date(Date.now() + parseDuration(options.within, '--within') * 1000);
  const seconds = options.expires === undefined ? undefined : parseDuration(options.expires, '--expires');
  const home = new Home();
  const { policy } = await fetchPolicy({ home });
  const { approver = options.approver, open } = chooseSigner(home, policy, options);
  if (approver === undefined || approver !== (options.approver ?? approver)) {
    throw new UsageError(
      'Only your own approvals are renewed. With --keyless, and only then, name yourself with --approver.',
    );
  }

  const plan: { due: Due; renewal: Approval | undefined }[] = [];
  for (const server of named.length > 0
    ? new Set(named.map(checkServerName))
    : await serversDue(home, before)) {
    const status = await fetchStatus({ server, home });
    if (status.verdict.approved.length === 0)
      notify(`${server} has no standing approval. Use \`toolvouch approve\`.`);
    for (const due of await dueIn(home, status, approver, before)) {
      plan.push(planned(due, approver, { reason: options.reason, ticket: options.ticket, seconds }));
    }
  }
  if (options.json) {
    printJson(
      plan.map(({ due: { status, quorum, obstacle = null } }) => {
        const { digest, terms, expiresAt } = quorum;
        return { server: status.server, digest, terms, expiresAt, obstacle };
      }),
    );
    return;
  }
  printPlan(plan, options.within);
  const count = plan.filter(({ renewal }) => renewal).length;
  if (count === 0) return;
  await confirm(`Sign ${count} of these again as ${approver}?`, options.yes);
  const signer = await open();
  for (const { due, renewal } of plan) {
    // One that fails, perhaps because it was just revoked, holds up no other.
    if (renewal) await decide(home, due.status, renewal, signer, approver).then(printOutcome, fail);
  }
}

function planned(
  due: Due,
  approver: string,
  choices: Parameters<typeof draftRenewal>[1],
): { due: Due; renewal: Approval | undefined } {
  if (due.obstacle) return { due, renewal: undefined };
  try {
    const renewal = draftRenewal(due, choices);
    checkAllowed(renewal, approver, due.status);
    return { due, renewal };
  } catch (error) {
    fail(error);
    return { due: { ...due, obstacle: messageOf(error) }, renewal: undefined };
  }
}

function printPlan(plan: { due: Due; renewal: Approval | undefined }[], within: string): void {
  if (plan.length === 0) {
    print(`Nothing that you need to renew expires within ${within}.`);
    return;
  }
  printTable(
    ['SERVER', 'DIGEST', 'EXPIRES', 'TERMS', 'RENEWAL'],
    plan.map(({ due: { status, quorum, obstacle = '' }, renewal }) => [
      status.server,
      quorum.digest,
      timeText(quorum.expiresAt),
      termsText(quorum.terms),
      renewal ? `until ${timeText(renewal.expiresAt)}` : `none: ${obstacle}`,
    ]),
  );
}
