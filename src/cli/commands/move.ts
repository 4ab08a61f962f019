import { resolve } from 'node:path';
import { Option, type Command } from 'commander';
import { move } from '../../registry/recovery/move.js';
import { UsageError } from '../../trust/errors.js';
import { writingRegistry } from '../files.js';
import { print } from '../output.js';
import { addLocationOptions, locationOf, type LocationOptions } from '../registry-location.js';

export default function (command: Command): void {
  addLocationOptions(command)
    .addOption(
      new Option('--to <place>', 'the postgres:// URL of an empty database, or a folder for SQLite')
        .env('TOOLVOUCH_MOVE_TO')
        .makeOptionMandatory(),
    )
    .action(async ({ to, ...options }: LocationOptions & { to: string }) => {
      if (to === '') throw new UsageError('--to is empty. Give a postgres:// URL.');
      // A mistyped URL, with its password, must not become the name of a folder.
      const target = /^\w{2,}:|[@=]/.test(to) ? { database: to } : { data: resolve(to) };
      const entries = await writingRegistry(target, () => move(locationOf(options), target));
      print(`Moved the registry, with the same log. Entries, each verified: ${entries}.`);
      print(
        `The old database now serves nothing. Start \`toolvouch serve\` with ${target.data ? '--data' : '--database'}.`,
      );
    });
}
