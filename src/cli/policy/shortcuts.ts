import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { fetchPolicy } from '../../client/status/fresh.js';
import { readText } from '../../client/text-file.js';
import { parsePublicKey } from '../../signing/key-text.js';
import { MAX_KEY_FILE_BYTES } from '../../signing/limits.js';
import {
  addApprover,
  enforce,
  markCompromised,
  nextPolicy,
  observe,
  retire,
  type Changes,
} from '../../signing/policy/changes.js';
import { parseEnd } from '../../signing/policy/date.js';
import { rotateLogKey, startNewLog } from '../../signing/policy/new-log.js';
import { propose } from '../../signing/policy/proposal.js';
import { UsageError } from '../../trust/errors.js';
import type { Policy } from '../../trust/policy.js';
import { repeated } from '../repeated.js';
import { addRootOptions, publishOrPassOn, reviewAndSign, type RootOptions } from './steps.js';

/** Changes that need no editor. Each is shown, signed and published like an edited file. */
export function addShortcuts(policy: Command): void {
  const shortcut = (name: string, description: string): Command =>
    addRootOptions(policy.command(name).helpGroup('Changes in one step:').description(description));

  shortcut('add-approver', 'Add an approver, or another key of theirs')
    .argument('<name>', "the approver's name, which their token has too")
    .argument('<key>', 'the line that `toolvouch key show` prints, or a PEM file')
    .option(
      '--servers <pattern>',
      'a rule that they join (repeatable; needed when there are several)',
      repeated,
    )
    .option('--quorum <number>', 'the new quorum of those rules', wholeNumber)
    .action((name: string, given: string, options: RootOptions & { servers?: string[]; quorum?: number }) => {
      const key = parsePublicKey(existsSync(given) ? readText(given, MAX_KEY_FILE_BYTES) : given, 'The key');
      return change(options, (current) =>
        addApprover(current, { name, key, servers: options.servers, quorum: options.quorum }, new Date()),
      );
    });
  shortcut('retire', "Keep an approver's earlier approvals, and accept no more")
    .argument('<name>', "the approver's name in the policy")
    .action((name: string, options: RootOptions) =>
      change(options, (current) => retire(current, name, new Date())),
    );
  shortcut('compromised', "End all of an approver's approvals")
    .argument('<name>', "the approver's name in the policy")
    .action((name: string, options: RootOptions) =>
      change(options, (current) => markCompromised(current, name)),
    );
  shortcut('observe', 'Let servers through for a time, and report what would be refused')
    .argument('<pattern>', 'a server, with * for any characters')
    .requiredOption('--until <date|duration>', 'when enforcement starts, such as 2030-01-31 or 14d')
    .action((servers: string, options: RootOptions & { until: string }) =>
      change(options, (current) =>
        observe(current, servers, parseEnd(options.until, '--until', new Date()), new Date()),
      ),
    );
  shortcut('enforce', 'End observe mode early')
    .argument('<pattern>', 'as it was given to `observe`')
    .action((servers: string, options: RootOptions) =>
      change(options, (current) => enforce(current, servers)),
    );
  shortcut('renew', 'Sign the same policy again, with a new expiry').action((options: RootOptions) =>
    change(options, () => ({})),
  );
  shortcut('rotate-log-key', 'Have the registry make a new log key, and name it').action(
    (options: RootOptions) => change(options, (current, home) => rotateLogKey(home, current)),
  );
  shortcut('new-log', 'Start a new log, after a fork or a restore from an old backup').action(
    (options: RootOptions) => change(options, (current, home) => startNewLog(home, current)),
  );
}

async function change(
  options: RootOptions,
  changesTo: (current: Policy, home: Home) => Changes | Promise<Changes>,
): Promise<void> {
  const home = new Home();
  const current = await fetchPolicy({ home });
  const next = nextPolicy(current.policy, await changesTo(current.policy, home), new Date());
  await publishOrPassOn(
    home,
    await reviewAndSign(home, await propose(home, current, next), options),
    options,
  );
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new UsageError('--quorum must be a whole number, from 1.');
}
