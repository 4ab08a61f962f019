import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { fetchPolicy } from '../../client/status/fresh.js';
import { readText } from '../../client/text-file.js';
import { MAX_BUNDLE_FILE_BYTES } from '../../signing/limits.js';
import { statusFor, submitBundle } from '../../signing/submit.js';
import { UsageError } from '../../trust/errors.js';
import { openSubmission } from '../../trust/verify-bundle.js';
import { printOutcome } from '../signing/show-outcome.js';

export default function (command: Command): void {
  command.argument('<bundle>', 'the Sigstore bundle of a statement that --out wrote').action(submit);
}

async function submit(file: string): Promise<void> {
  const bundle = readBundle(file);
  const home = new Home();
  const { policy } = await fetchPolicy({ home });
  const { decision } = openSubmission(bundle, policy, new Date());
  printOutcome(await submitBundle(home, await statusFor(home, decision), bundle));
}

function readBundle(file: string): unknown {
  const text = readText(file, MAX_BUNDLE_FILE_BYTES);
  try {
    return JSON.parse(text);
  } catch {
    throw new UsageError(`${file} is not JSON. Give the file that the signer wrote with --bundle.`);
  }
}
