// What in a wrapped entry, or beside it, could get around the proxy.
import { basename, join } from 'node:path';
import type { ConfigEntry } from './config/entry.js';
import { filesLike, namesIn } from './discover.js';
import { possibleEnvironment, variablesAgainstGuard } from './environment.js';
import type { Machine } from './hosts.js';
import { expand } from './variables.js';
import { isSearched, launcherDoubt } from './wrapping/launcher.js';

/** toolvouch, and the programs that start it. npm's own launcher keeps `node.js` from running. */
const SHADOW = /^(?:(?:toolvouch|node|cmd)\.(?:com|exe|bat|cmd|vb[se]|jse|ws[fh]|msc)|toolvouch\.js)$/i;

export function bypassesOf(
  entry: ConfigEntry,
  launcher: string[],
  isRemote: boolean,
  machine: Machine,
): string[] {
  const doubt = launcherDoubt(launcher, entry, machine);
  const variables = variablesAgainstGuard(possibleEnvironment(entry, machine), {
    isSearched: isSearched(launcher),
    isRemote,
  });
  const shadow = shadowOf(entry, machine);
  const advice = isRemote ? '' : ', or set it for the server alone: `-- env NAME=VALUE COMMAND`';
  return [
    doubt && `${doubt} Run \`toolvouch wrap\` to replace that.`,
    variables.length > 0 &&
      `It sets ${variables.join(', ')} for the proxy too, which can switch the guard off. Remove that${advice}.`,
    shadow && `On Windows ${shadow} would run in place of the proxy. Remove it.`,
  ].filter((text) => typeof text === 'string');
}

/** Windows looks in the working directory before PATH. */
function shadowOf(entry: ConfigEntry, machine: Machine): string | undefined {
  const { project } = entry.place;
  if (project === undefined) return undefined;
  const cwd = expand(entry.cwd ?? '', entry, machine, () => '');
  return [project, ...filesLike(project, cwd)]
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))
    .find((path) => SHADOW.test(basename(path)));
}
