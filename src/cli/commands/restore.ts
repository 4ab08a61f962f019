import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { recall } from '../../client/status/fresh.js';
import { restore, type Known, type Restored } from '../../registry/recovery/restore.js';
import { UsageError } from '../../trust/errors.js';
import { writingRegistry } from '../files.js';
import { print } from '../output.js';
import { askSecret, hasTerminal } from '../prompts.js';
import { addLocationOptions, locationOf, type LocationOptions } from '../registry-location.js';
import { givenPassphrase } from '../signing/passphrase.js';

interface Options extends LocationOptions {
  catchUp?: string;
  complete?: boolean;
  fromScratch?: boolean;
}

const NEXT_STEPS = {
  restored: `The registry is read-only, because later entries may be lost: it logs nothing and signs no status. Either
  - if a copy holds every entry: toolvouch restore --catch-up COPY --complete, in the same place; or
  - toolvouch serve, then toolvouch policy new-log. Every approval must then be signed again.`,
  keyless: `The registry is read-only, because it lacks the log's key. To go on with every approval kept:
  toolvouch serve, then toolvouch policy new-log.`,
};

export default function (command: Command): void {
  addLocationOptions(command)
    .argument('[backup]', 'a file from `toolvouch backup`; it needs an empty place')
    .option('--catch-up <copy>', "add the later entries from a monitor's folder or an evidence export")
    .option(
      '--complete',
      'your word that nothing was logged after that copy: the log and its approvals go on',
    )
    .option('--from-scratch', 'with no backup and no copy, start from the last policy that this machine saw')
    .addHelpText('after', '\nWithout --complete, the registry is read-only until `toolvouch policy new-log`.')
    .action(async (file: string | undefined, options: Options) => {
      const { catchUp, complete = false } = options;
      checkSources(file, options);
      const location = locationOf(options);
      const sources = {
        backup: file === undefined ? undefined : { path: file, passphrase: await passphraseOf() },
        copy: catchUp === undefined ? undefined : { path: catchUp, complete },
        known: knownHere(),
      };
      report(await writingRegistry(location, () => restore(location, sources)), file !== undefined);
    });
}

function checkSources(file: string | undefined, { catchUp, complete, fromScratch = false }: Options): void {
  if (fromScratch === (file !== undefined || catchUp !== undefined))
    throw new UsageError(
      'Give a backup, --catch-up or both. With neither to give, use --from-scratch alone.',
    );
  if (complete && catchUp === undefined)
    throw new UsageError(
      "--complete speaks of a copy. Name a monitor's folder or an evidence export with --catch-up.",
    );
}

async function passphraseOf(): Promise<string> {
  const given = givenPassphrase();
  if (given !== undefined) return given;
  if (hasTerminal()) return askSecret("The backup's passphrase");
  throw new UsageError(
    "There is no terminal to ask for the backup's passphrase. Use one, or set TOOLVOUCH_PASSPHRASE.",
  );
}

function knownHere(): Known | undefined {
  const home = new Home();
  const trust = home.findTrust()?.trust;
  return trust && { trust, ...recall({ home }) };
}

function report({ entries, hold, token }: Restored, fromBackup: boolean): void {
  print(`Restored the registry. Log entries, each verified: ${entries}.`);
  if (fromBackup) print('Tokens are as they were in the backup. Revoke again any that were revoked since.');
  if (token) {
    print('Every earlier token is lost. This admin token is shown once:');
    print(`  TOOLVOUCH_TOKEN=${token}`);
  }
  print(
    hold === 'restored' || hold === 'keyless' ? NEXT_STEPS[hold] : 'The log goes on. Run `toolvouch serve`.',
  );
}
