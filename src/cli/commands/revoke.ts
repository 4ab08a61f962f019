import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { draftRevocation } from '../../signing/drafts.js';
import { loadSubjectToRevoke, resolveDigest, type DecisionSubject } from '../../signing/subject.js';
import { UsageError } from '../../trust/errors.js';
import { checkCanConfirm } from '../prompts.js';
import { addSignOptions, signAndSubmit, type SignOptions } from '../signing/sign-options.js';
import { printField } from '../signing/wording.js';

export default function (command: Command): void {
  addSignOptions(command)
    .argument('<server>', "the server's name in the registry")
    .argument('[digest]', 'a digest, or its start (default: every digest of the server)')
    .action(revoke);
}

async function revoke(server: string, wanted: string | undefined, options: SignOptions): Promise<void> {
  checkCanConfirm(options.yes);
  const home = new Home();
  const subject = await loadSubjectToRevoke(home, server, wanted);
  checkKnown(subject);
  const digest = wanted === undefined ? null : resolveDigest(wanted, subject);
  printField('Server', server);
  printField('Digest', digest ?? 'every digest');
  printField('Reason', options.reason);
  await signAndSubmit(home, subject.status, draftRevocation(subject.status, digest, options), options);
}

/** A misspelt name must not look like a stopped server. In observe mode, even an unknown one may be running. */
function checkKnown({ status, requests }: DecisionSubject): void {
  if (requests.length + status.approvals.length + status.revocations.length > 0 || status.verdict.observing)
    return;
  throw new UsageError(
    `The registry knows no server ${status.server}, so nothing was revoked. Check the name with \`toolvouch list\`.`,
  );
}
