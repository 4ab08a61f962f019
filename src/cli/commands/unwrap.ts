import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import type { ConfigEntry } from '../../hosts/config/entry.js';
import { Backups } from '../../hosts/wrapping/backups.js';
import { launcherLength } from '../../hosts/wrapping/launcher.js';
import { planUnwrap } from '../../hosts/wrapping/unwrap.js';
import { addFiles, readDistinctConfigs } from '../hosts/configs.js';
import { applyPlans, printPlans } from '../hosts/rewriting.js';
import { print } from '../output.js';

export default function define(command: Command): void {
  addFiles(command)
    .option('--yes', 'do not ask')
    .action(async (files: string[], { yes }: { yes?: boolean }) => {
      const home = new Home();
      const plans = readDistinctConfigs(files).map((config) =>
        planUnwrap(config, new Backups(home, config.place.path)),
      );
      printPlans(plans);
      if (!(await applyPlans('unwrap', plans, home, yes))) return;
      print('Restart your editors.');
      const isWrapped = ({ words }: ConfigEntry): boolean => launcherLength(words) !== undefined;
      if (readDistinctConfigs(files).some(({ entries }) => entries.some(isWrapped)))
        print(
          'Some entries were wrapped before `toolvouch wrap` ran, and still are. Run `toolvouch unwrap` again for those.',
        );
    });
}
