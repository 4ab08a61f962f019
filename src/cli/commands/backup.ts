import type { Command } from 'commander';
import { backUp } from '../../registry/recovery/backup.js';
import { checkNewPassphrase } from '../../signing/key-file.js';
import { print } from '../output.js';
import { addLocationOptions, locationOf, type LocationOptions } from '../registry-location.js';
import { newPassphrase } from '../signing/passphrase.js';

export default function backup(command: Command): void {
  addLocationOptions(command)
    .argument('<file>', 'the file to create')
    .addHelpText(
      'after',
      '\nThe file holds the log key, so it is encrypted. TOOLVOUCH_PASSPHRASE replaces the prompt.\nDo not use the passphrase of any signing key.',
    )
    .action(async (file: string, options: LocationOptions) => {
      const location = locationOf(options);
      const passphrase = await newPassphrase();
      checkNewPassphrase(passphrase);
      print(`Wrote ${file}, encrypted. Log entries in it: ${await backUp(location, file, passphrase)}.`);
    });
}
