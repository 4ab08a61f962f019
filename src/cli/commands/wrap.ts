import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { parseConfig } from '../../hosts/config/config.js';
import { scan } from '../../hosts/scan.js';
import { findOnPath, PORTABLE } from '../../hosts/wrapping/launcher.js';
import { planWrap, type Plan, type WrapChoices } from '../../hosts/wrapping/wrap.js';
import { readDistinctConfigs } from '../hosts/configs.js';
import { applyPlans, printPlans } from '../hosts/rewriting.js';
import { problemText } from '../hosts/wording.js';
import { addWrapOptions, wrapChoicesOf, type WrapOptions } from '../hosts/wrap-options.js';
import { notify, print } from '../output.js';

export default function define(command: Command): void {
  addWrapOptions(command)
    .option('--yes', 'do not ask')
    .action(async (files: string[], options: WrapOptions & { yes?: boolean }) => {
      const home = new Home();
      const choices = wrapChoicesOf(options);
      const plans = readDistinctConfigs(files).map((config) => planWrap(config, choices));
      printPlans(plans);
      for (const warning of await warningsOf(plans, choices, home)) notify(`! ${warning}`);
      if (await applyPlans('wrap', plans, home, options.yes))
        print('Restart your editors. `toolvouch unwrap` takes the proxy out again.');
    });
}

/** What would stop a server from working, or from being guarded, once the files are written. */
async function warningsOf(
  plans: readonly Plan[],
  { names, machine }: WrapChoices,
  home: Home,
): Promise<string[]> {
  const results = plans
    .filter(({ config }) => config.entries.length > 0)
    .map(({ config, text }) => parseConfig(config.place, text));
  const { findings, failure } = await scan(results, names, home, machine);
  const wrapped = findings.filter(({ route, entry }) => route?.launcher && !entry.disabled);
  const refused = wrapped
    .filter(({ approval }) => !['approved', 'unchecked'].includes(approval.state) && !approval.observing)
    .map(({ route }) => route?.server);
  const reported = plans.flatMap(({ problems }) => problems.map(({ message }) => message));
  const usesPath = wrapped.some(({ entry }) => PORTABLE.includes(entry.words[0] ?? ''));
  return [
    ...findings.flatMap(({ entry: { place, name }, doubts }) =>
      doubts
        .filter((message) => !reported.includes(message))
        .map((message) => problemText({ place, name, message })),
    ),
    refused.length > 0 &&
      `These are refused until they are approved: ${[...new Set(refused)].join(', ')}. File them with \`toolvouch capture --config\`.`,
    failure && `Approvals were not checked, and the proxy refuses what it cannot check. ${failure.message}`,
    usesPath &&
      !findOnPath('toolvouch', machine) &&
      'There is no `toolvouch` on PATH. Install it globally, so that editors find it.',
    wrapped.length > 0 &&
      home.folder !== new Home({}).folder &&
      home.findTrust()?.path === home.trustFile &&
      `Editors may not pass TOOLVOUCH_HOME on, and the proxy then looks in ${new Home({}).folder}. Run \`toolvouch join\` without that variable too.`,
  ].filter((warning) => typeof warning === 'string');
}
