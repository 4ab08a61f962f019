import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { fetchPolicy } from '../../client/status/fresh.js';
import { consequencesOf, diffPolicies, policyLines } from '../../signing/policy/describe.js';
import { isFullySigned, withSignatures } from '../../signing/policy/proposal.js';
import { policyFileText } from '../../signing/policy/write-file.js';
import { revealLine } from '../../snapshot/hidden.js';
import { UsageError } from '../../trust/errors.js';
import { EXPIRY_WARNING_MS } from '../../trust/limits.js';
import { Refusal } from '../../trust/refusal.js';
import { rootFingerprint } from '../../trust/trust-file.js';
import { saveNewFile } from '../files.js';
import { notify, print, printJson } from '../output.js';
import { addShortcuts } from '../policy/shortcuts.js';
import {
  addRootOptions,
  loadProposal,
  printChanges,
  publish,
  publishOrPassOn,
  reviewAndSign,
  saveInPlace,
  saveNew,
  signaturesText,
  type RootOptions,
} from '../policy/steps.js';
import { shellWord } from '../signing/wording.js';

export default function (command: Command): void {
  command
    .command('show', { isDefault: true })
    .description('Show the policy in force, and the root fingerprint')
    .option('--json', 'print JSON')
    .action(show);
  command
    .command('edit')
    .description('Write the policy to a file, for you to edit')
    .argument('[file]', 'the file to create', 'policy.yaml')
    .action(edit);
  command
    .command('diff')
    .description('Show what a file changes')
    .argument('<file>', 'an edited policy, or a proposal')
    .option('--json', 'print JSON')
    .action(diff);
  addRootOptions(command.command('sign'))
    .description('Sign with your root keys, and publish nothing. A proposal needs no network.')
    .argument('<file>', 'an edited policy, or a proposal')
    .action(sign);
  addRootOptions(command.command('publish'))
    .description('Publish a proposal, or sign and publish an edited policy')
    .argument('<files...>', 'an edited policy, or copies of one proposal')
    .action(publishFiles);
  addShortcuts(command);
}

async function show(options: { json?: boolean }): Promise<void> {
  const { policy } = await fetchPolicy();
  const fingerprint = rootFingerprint(policy.roots);
  if (options.json) printJson({ rootFingerprint: fingerprint, ...policy });
  else print([...policyLines(policy).map(revealLine), `root fingerprint ${fingerprint}`].join('\n'));
  if (Date.parse(policy.expiresAt) < Date.now() + EXPIRY_WARNING_MS) {
    notify(`Guards refuse everything from ${policy.expiresAt}. Run \`toolvouch policy renew\`.`);
  }
}

async function edit(file: string): Promise<void> {
  saveNewFile(file, policyFileText((await fetchPolicy()).policy));
  print(`Wrote ${file}. Edit it, then run: toolvouch policy publish ${shellWord(file)}`);
}

async function diff(file: string, options: { json?: boolean }): Promise<void> {
  const { proposal } = await loadProposal(new Home(), file);
  const { current, next } = proposal;
  if (options.json) {
    const changes = diffPolicies(current.policy, next).filter(({ change }) => change !== 'none');
    printJson({ changes, notes: consequencesOf(current.policy, next) });
  } else {
    printChanges(proposal);
    print(`Signatures: ${signaturesText(proposal)}.`);
  }
}

async function sign(file: string, options: RootOptions): Promise<void> {
  const home = new Home();
  const { proposal, edited } = await loadProposal(home, file);
  const signed = await reviewAndSign(home, proposal, options);
  if (!edited && signed === proposal && !isFullySigned(proposal)) {
    throw new UsageError(
      `You hold no root key whose signature is still needed. It has ${signaturesText(proposal)}. Name a key with --key.`,
    );
  }
  if (edited || options.out !== undefined) saveNew(signed, options.out);
  else saveInPlace(signed, file);
}

async function publishFiles([file = '', ...copies]: string[], options: RootOptions): Promise<void> {
  const home = new Home();
  const loaded = await loadProposal(home, file);
  let { proposal } = loaded;
  for (const copy of copies)
    proposal = withSignatures(proposal, (await loadProposal(home, copy)).proposal.envelope);
  if (loaded.edited) {
    await publishOrPassOn(home, await reviewAndSign(home, proposal, options), options);
  } else if (isFullySigned(proposal)) {
    await publish(home, proposal);
  } else {
    throw new Refusal(
      'unapproved',
      `The proposal has ${signaturesText(proposal)}. Have more holders run \`toolvouch policy sign\`.`,
    );
  }
}
