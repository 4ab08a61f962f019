// Shows what `wrap` or `unwrap` would change, asks, and writes.
import { isDeepStrictEqual } from 'node:util';
import type { Home } from '../../client/home.js';
import { attempt } from '../../hosts/config/config.js';
import { maskField } from '../../hosts/masking.js';
import { Backups, type Action } from '../../hosts/wrapping/backups.js';
import type { Plan } from '../../hosts/wrapping/wrap.js';
import { counted } from '../../snapshot/diff/names.js';
import { revealLine } from '../../snapshot/hidden.js';
import type { JsonObject } from '../../snapshot/json.js';
import { writing } from '../files.js';
import { print } from '../output.js';
import { confirm } from '../prompts.js';
import { labelOf, pathOf, reportProblems } from './wording.js';

/** Field by field, because a line of the file may hold a secret beside what changes. */
export function printPlans(plans: readonly Plan[]): void {
  for (const { config, changes } of plans.filter(changesFile)) {
    print(pathOf(config.place));
    for (const { entry, value } of changes) {
      const keys = Object.keys({ ...entry.raw, ...value }).filter(
        (key) => !isDeepStrictEqual(entry.raw[key], value[key]),
      );
      const lines = (sign: string, side: JsonObject): string[] =>
        keys
          .filter((key) => key in side)
          .map((key) => `  ${sign} ${key}: ${JSON.stringify(maskField(key, side[key], entry))}`);
      print(`  ${labelOf(entry)}`);
      for (const line of [...lines('-', entry.raw), ...lines('+', value)]) print(revealLine(line));
    }
    print();
  }
}

/** Returns whether any file was written. */
export async function applyPlans(
  action: Action,
  plans: readonly Plan[],
  home: Home,
  yes: boolean | undefined,
): Promise<boolean> {
  reportProblems(plans.flatMap(({ problems }) => problems));
  const changing = plans.filter(changesFile);
  if (changing.length === 0) {
    print(`Nothing to ${action} in ${counted(plans.length, 'file')}.`);
    return false;
  }
  await confirm(`Change ${counted(changing.length, 'file')}?`, yes);
  const problems: Plan['problems'] = [];
  for (const { config, text, changes } of changing) {
    const { place } = config;
    const backup = attempt(problems, place, undefined, () =>
      writing(place.path, () => new Backups(home, place.path).replace(action, config.text, text)),
    );
    const done = action === 'wrap' ? 'Wrapped' : 'Unwrapped';
    if (backup)
      print(
        `${done} ${counted(changes.length, 'server')} in ${pathOf(place)}. Backup: ${revealLine(backup)}`,
      );
  }
  reportProblems(problems);
  return problems.length < changing.length;
}

function changesFile({ config, text }: Plan): boolean {
  return text !== config.text;
}
