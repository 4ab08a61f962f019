// What every change of policy goes through: show it, sign it with the root keys at hand, then publish or pass it on.
import type { Command } from 'commander';
import type { Home } from '../../client/home.js';
import { fetchPolicy } from '../../client/status/fresh.js';
import { readText } from '../../client/text-file.js';
import { heldKeys, isAmong, type HeldKey } from '../../signing/keyring.js';
import { MAX_PROPOSAL_BYTES } from '../../signing/limits.js';
import { consequencesOf, diffPolicies } from '../../signing/policy/describe.js';
import {
  isFullySigned,
  isProposalText,
  parseProposal,
  proposalText,
  propose,
  signProposal,
  talliesOf,
  type Proposal,
} from '../../signing/policy/proposal.js';
import { pinPolicy, publishPolicy } from '../../signing/policy/publish.js';
import { parsePolicyFile } from '../../signing/policy/read-file.js';
import { revealLine } from '../../snapshot/hidden.js';
import { hexOf } from '../../snapshot/snapshot.js';
import { payloadId } from '../../trust/envelope.js';
import { UsageError } from '../../trust/errors.js';
import { rootFingerprint } from '../../trust/trust-file.js';
import { saveNewFile, savePrivateFile, writing } from '../files.js';
import { print } from '../output.js';
import { confirm } from '../prompts.js';
import { repeated } from '../repeated.js';
import { unlock } from '../signing/passphrase.js';
import { shellWord } from '../signing/wording.js';

export interface RootOptions {
  key?: string[];
  out?: string;
  yes?: boolean;
}

const SIGNS = { added: '+', removed: '-', none: ' ' };

export function addRootOptions(command: Command): Command {
  return command
    .option('--key <file>', 'a root key to sign with (repeatable; default: those in your home)', repeated)
    .option('--out <file>', 'where to write the proposal, if it needs more signatures')
    .option('--yes', 'do not ask for confirmation');
}

/** A policy that someone edited, or a proposal that `sign` wrote. */
export async function loadProposal(
  home: Home,
  path: string,
): Promise<{ proposal: Proposal; edited: boolean }> {
  const text = readText(path, MAX_PROPOSAL_BYTES);
  if (isProposalText(text)) return { proposal: parseProposal(home, text, path), edited: false };
  const current = await fetchPolicy({ home });
  return {
    proposal: await propose(home, current, parsePolicyFile(text, path, current.policy, new Date())),
    edited: true,
  };
}

export function printChanges({ current, next }: Proposal): void {
  const lines = diffPolicies(current.policy, next);
  const isRule = (text: string): boolean => text.startsWith('rule ');
  // The first matching rule applies, so a changed rule means little without the others.
  const rulesChange = lines.some(({ change, text }) => change !== 'none' && isRule(text));
  for (const { change, text } of lines) {
    if (change !== 'none' || (rulesChange && isRule(text))) print(`${SIGNS[change]} ${revealLine(text)}`);
  }
  print();
  for (const note of consequencesOf(current.policy, next)) print(`Note: ${note}`);
}

/** Shows the change, and signs with as many of the keys at hand as are needed. There may be none. */
export async function reviewAndSign(home: Home, proposal: Proposal, options: RootOptions): Promise<Proposal> {
  const held = heldKeys(home, options.key);
  const rootKeys = [...proposal.current.policy.roots.keys, ...proposal.next.roots.keys];
  const stranger = options.key && held.find((key) => !isAmong(key, rootKeys));
  if (stranger)
    throw new UsageError(`${stranger.path} is a root key of neither policy. Give another with --key.`);
  printChanges(proposal);
  if (!held.some((key) => isWanted(key, proposal))) return proposal;
  await confirm(`Sign policy ${proposal.next.version} with your root key?`, options.yes);
  let signed = proposal;
  for (const key of held) if (isWanted(key, signed)) signed = signProposal(signed, await unlock(key));
  return signed;
}

export async function publishOrPassOn(home: Home, proposal: Proposal, options: RootOptions): Promise<void> {
  if (isFullySigned(proposal)) await publish(home, proposal);
  else saveNew(proposal, options.out);
}

export async function publish(home: Home, proposal: Proposal): Promise<void> {
  await publishPolicy(home, proposal);
  const { version, expiresAt, roots } = proposal.next;
  print(`Published policy ${version}, which lasts until ${expiresAt}. Its place in the log is verified.`);
  if (talliesOf(proposal).length > 1) {
    print(`Agents follow the new root keys by themselves. Newcomers join with ${rootFingerprint(roots)}`);
  }
  writing(home.trustFile, () => pinPolicy(home, proposal.next));
}

/** Never replaces a file: it may hold signatures that took days to collect. */
export function saveNew(proposal: Proposal, out: string | undefined): void {
  const id = hexOf(payloadId(proposal.envelope), 8);
  const path = out ?? `policy-${proposal.next.version}-${id}.json`;
  saveNewFile(path, proposalText(proposal));
  printProgress(proposal, path);
}

export function saveInPlace(proposal: Proposal, path: string): void {
  savePrivateFile(path, proposalText(proposal));
  printProgress(proposal, path);
}

export function signaturesText(proposal: Proposal): string {
  return talliesOf(proposal)
    .map(
      ({ signed, roots, which }) =>
        `${signed.length} of the ${roots.threshold} needed from the ${which} root keys`,
    )
    .join(', and ');
}

function printProgress(proposal: Proposal, path: string): void {
  print(`Wrote ${path}. It is not published yet. Signatures: ${signaturesText(proposal)}.`);
  if (!isFullySigned(proposal)) print(`Each holder runs:  toolvouch policy sign ${shellWord(path)}`);
  print(`Publish it with:   toolvouch policy publish ${shellWord(path)}`);
}

function isWanted(key: HeldKey, proposal: Proposal): boolean {
  return talliesOf(proposal).some(
    (tally) => !tally.isMet && isAmong(key, tally.roots.keys) && !isAmong(key, tally.signed),
  );
}
