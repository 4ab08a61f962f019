// What approve, reject and revoke share: how the decision is signed, and the steps from draft to log.
import { join } from 'node:path';
import { Option, type Command } from 'commander';
import type { Home } from '../../client/home.js';
import type { FreshStatus } from '../../client/status/fresh.js';
import { checkAllowed, type Grounds } from '../../signing/drafts.js';
import { decide } from '../../signing/submit.js';
import { trustedRootFor } from '../../trust/bundle.js';
import { encodeDecision, type Decision } from '../../trust/decision.js';
import { saveIn } from '../files.js';
import { print } from '../output.js';
import { confirm } from '../prompts.js';
import { addSignerOptions, chooseSigner, type SignerOptions } from './choose-signer.js';
import { printOutcome } from './show-outcome.js';
import { shellWord } from './wording.js';

export interface SignOptions extends Grounds, SignerOptions {
  out?: string;
  yes?: boolean;
}

// With no services in it, cosign contacts none.
const OFFLINE_SIGNING_CONFIG = { mediaType: 'application/vnd.dev.sigstore.signingconfig.v0.2+json' };

export function addSignOptions(command: Command): Command {
  return addSignerOptions(command)
    .requiredOption('--reason <text>', 'why, for the log')
    .option('--ticket <id>', 'the change ticket, for the log')
    .addOption(
      new Option('--out <dir>', 'write the statement for an outside signer, such as cosign').conflicts([
        'key',
        'keyless',
      ]),
    )
    .option('--yes', 'do not ask for confirmation');
}

export async function signAndSubmit(
  home: Home,
  status: FreshStatus,
  decision: Decision,
  options: SignOptions,
): Promise<void> {
  const { policy } = status.policy;
  const statement = encodeDecision(decision);
  print();
  if (options.out !== undefined) {
    await confirm(`Write this ${decision.kind} out for signing?`, options.yes);
    writeForOutsideSigner(options.out, statement, trustedRootFor(policy));
    return;
  }
  const { approver, open } = chooseSigner(home, policy, options);
  if (approver) checkAllowed(decision, approver, status);
  await confirm(`Sign this ${decision.kind}${approver ? ` as ${approver}` : ''}?`, options.yes);
  printOutcome(await decide(home, status, decision, await open()));
}

function writeForOutsideSigner(folder: string, statement: Buffer, trustedRoot: object): void {
  const write = (name: string, content: string | Buffer): string => shellWord(saveIn(folder, name, content));
  const bundle = shellWord(join(folder, 'signed.sigstore.json'));
  const inputs = [
    `--statement ${write('statement.json', statement)}`,
    `--signing-config ${write('signing-config.json', JSON.stringify(OFFLINE_SIGNING_CONFIG))}`,
    `--trusted-root ${write('trusted_root.json', JSON.stringify(trustedRoot))}`,
  ];
  print('Nothing is signed yet. Sign the statement unchanged, with a key or KMS URI as KEY, and submit it:');
  print(`  cosign attest-blob --key KEY ${inputs.join(' ')} --bundle ${bundle} --yes`);
  print(`  toolvouch submit ${bundle}`);
}
