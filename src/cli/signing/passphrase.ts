import type { KeyObject } from 'node:crypto';
import { checkNewPassphrase, unlockKey } from '../../signing/key-file.js';
import type { HeldKey } from '../../signing/keyring.js';
import { revealLine } from '../../snapshot/hidden.js';
import { UsageError } from '../../trust/errors.js';
import { askSecret, hasTerminal } from '../prompts.js';

export function givenPassphrase(): string | undefined {
  return process.env.TOOLVOUCH_PASSPHRASE || undefined;
}

export async function unlock({ path, locked }: HeldKey): Promise<KeyObject> {
  return unlockKey(locked, givenPassphrase() ?? (await ask(`Passphrase for ${revealLine(path)}`)));
}

export async function newPassphrase(): Promise<string> {
  const given = givenPassphrase();
  if (given !== undefined) return given;
  const passphrase = await ask('Choose a passphrase. It cannot be recovered.');
  checkNewPassphrase(passphrase);
  if ((await ask('The same passphrase again')) === passphrase) return passphrase;
  throw new UsageError('The two passphrases differ, so nothing was created. Try again.');
}

function ask(message: string): Promise<string> {
  if (hasTerminal()) return askSecret(message);
  throw new UsageError(
    'There is no terminal to ask for the passphrase. Use one, or set TOOLVOUCH_PASSPHRASE.',
  );
}
