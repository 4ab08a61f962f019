import { join, sep } from 'node:path';
import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import type { ConfigEntry } from '../../hosts/config/entry.js';
import { HOSTS, hostWith } from '../../hosts/hosts.js';
import { allowedFor } from '../../hosts/managed/allowed.js';
import { CONTROLS } from '../../hosts/managed/controls.js';
import { scan } from '../../hosts/scan.js';
import { UsageError } from '../../trust/errors.js';
import { Refusal } from '../../trust/refusal.js';
import { saveIn } from '../files.js';
import { readConfigs } from '../hosts/configs.js';
import { problemText, reportProblems } from '../hosts/wording.js';
import { addWrapOptions, wrapChoicesOf, type WrapOptions } from '../hosts/wrap-options.js';
import { notify, print } from '../output.js';

export default function define(command: Command): void {
  addWrapOptions(command)
    .requiredOption('--out <folder>', 'where to write one folder for each host')
    .action(async (files: string[], options: WrapOptions & { out: string }) => {
      const choices = wrapChoicesOf(options);
      const { findings, problems, failure } = await scan(
        readConfigs(files),
        choices.names,
        new Home(),
        choices.machine,
      );
      // A list made from part of the servers would block the rest.
      reportProblems(problems);
      if (problems.length > 0)
        throw new UsageError('Nothing was written, because not everything could be read.');
      if (failure) throw failure;
      if (!findings.some(({ approval }) => approval.state === 'approved'))
        throw new Refusal(
          'unapproved',
          'No server in these files is approved. Start with `toolvouch capture --config`.',
        );

      const warn = ({ place, name }: ConfigEntry, message: string): void =>
        notify(`! ${problemText({ place, name, message })}`);
      for (const { entry, approval } of findings)
        if (approval.state !== 'approved' && !entry.disabled)
          warn(entry, `Left out, because it is ${approval.state}.`);
      for (const control of CONTROLS) {
        const host = hostWith(control.host);
        const text = control.write(allowedFor(host, findings, choices), (entry, reason) =>
          warn(entry, `Left out for ${host.title}. ${reason}`),
        );
        if (text === undefined) {
          notify(
            `! ${host.title} has nothing to allow, and takes an empty list to allow everything. Switch its MCP servers off.`,
          );
          continue;
        }
        const path = saveIn(join(options.out, host.id), control.file, text);
        print(`${host.title}: ${path}\n  goes in ${control.destination}`);
        if (text.includes(choices.machine.home + sep))
          notify(
            `! ${path} names your home folder, so it matches only your files. See --command, and use variables in paths.`,
          );
      }
      const without = HOSTS.filter(({ id }) => !CONTROLS.some(({ host }) => host === id));
      print(
        `${without.map(({ title }) => title).join(' and ')} have no allowlist of commands. Check them with \`toolvouch scan\`.`,
      );
    });
}
