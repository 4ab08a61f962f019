import { Option, type Command } from 'commander';
import type { Home } from '../../client/home.js';
import { keylessSigner } from '../../signing/keyless.js';
import { approverKey } from '../../signing/keyring.js';
import { keySigner, type Signer } from '../../signing/signer.js';
import type { Policy } from '../../trust/policy.js';
import { unlock } from './passphrase.js';

export interface SignerOptions {
  key?: string;
  keyless?: boolean;
}

export interface ChosenSigner {
  /** Unknown for an identity, until Fulcio has issued its certificate. */
  approver: string | undefined;
  /** Asks for the passphrase, if there is one. */
  open: () => Promise<Signer>;
}

export function addSignerOptions(command: Command): Command {
  return command
    .option('--key <file>', 'the key to sign with (default: your approver key)')
    .addOption(
      new Option('--keyless', "sign with an OIDC identity, through the policy's Fulcio").conflicts('key'),
    );
}

export function chooseSigner(home: Home, policy: Policy, options: SignerOptions): ChosenSigner {
  if (options.keyless) return { approver: undefined, open: () => keylessSigner(policy) };
  const key = approverKey(home, policy, options.key);
  return { approver: key.approver, open: async () => keySigner(await unlock(key)) };
}
