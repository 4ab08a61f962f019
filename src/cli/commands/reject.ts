import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { draftRejection } from '../../signing/drafts.js';
import { loadSubject, resolveDigest } from '../../signing/subject.js';
import { checkCanConfirm } from '../prompts.js';
import { addSignOptions, signAndSubmit, type SignOptions } from '../signing/sign-options.js';
import { printField } from '../signing/wording.js';

export default function (command: Command): void {
  addSignOptions(command)
    .argument('<server>', "the server's name in the registry")
    .argument('<digest>', "the request's digest, or its start")
    .action(reject);
}

async function reject(server: string, wanted: string, options: SignOptions): Promise<void> {
  checkCanConfirm(options.yes);
  const home = new Home();
  const subject = await loadSubject(home, server);
  const rejection = draftRejection(subject.status, resolveDigest(wanted, subject), options);
  printField('Server', server);
  printField('Digest', rejection.digest);
  printField('Reason', rejection.reason);
  await signAndSubmit(home, subject.status, rejection, options);
}
