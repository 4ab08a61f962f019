import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { Backups } from '../../hosts/wrapping/backups.js';
import { planUnwrap } from '../../hosts/wrapping/unwrap.js';
import { addFiles, readConfigs } from '../hosts/configs.js';
import { applyPlans, printPlans } from '../hosts/rewriting.js';
import { print } from '../output.js';

export default function define(command: Command): void {
  addFiles(command)
    .option('--yes', 'do not ask')
    .action(async (files: string[], { yes }: { yes?: boolean }) => {
      const home = new Home();
      const plans = readConfigs(files).map((config) =>
        planUnwrap(config, new Backups(home, config.place.path)),
      );
      printPlans(plans);
      if (await applyPlans('unwrap', plans, home, yes)) print('Restart your editors.');
    });
}
