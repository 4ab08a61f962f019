// What each entry is: wrapped or not, safely or not, approved or not.
import type { Home } from '../client/home.js';
import { Refusal } from '../trust/refusal.js';
import { approvalOf, loadStandings, type LaunchApproval } from './approval.js';
import { bypassesOf } from './bypasses.js';
import { attempt, type Config, type Problem } from './config/config.js';
import type { ConfigEntry } from './config/entry.js';
import { declaredEnvironment, loaderVariables } from './environment.js';
import type { Machine } from './hosts.js';
import type { Names } from './wrapping/invocation.js';
import { routeOf, type Route } from './wrapping/route.js';

export interface Inspected {
  entry: ConfigEntry;
  /** Undefined when the proxy cannot serve it. */
  route: Route | undefined;
  /** Wrapped, with nothing in the entry that could get around the guard. */
  guarded: boolean;
  loaders: string[];
  /** Why it is not guarded, other than that it is not wrapped. */
  doubts: string[];
}

export interface ScannedEntry extends Inspected {
  approval: LaunchApproval;
}

export interface Scan {
  findings: ScannedEntry[];
  problems: Problem[];
  /** Why some approvals could not be checked. */
  failure: Refusal | undefined;
}

export async function scan(
  configs: readonly Config[],
  names: Names,
  home: Home,
  machine: Machine,
): Promise<Scan> {
  const problems = configs.flatMap((config) => config.problems);
  const inspected = configs
    .flatMap(({ entries }) => entries)
    .flatMap(
      (entry) => attempt(problems, entry.place, entry.name, () => inspect(entry, names, machine)) ?? [],
    );
  const standings = await loadStandings(
    inspected.flatMap(({ route }) => route?.server ?? []),
    home,
  );
  const findings = inspected.map((found): ScannedEntry => {
    const { entry, route } = found;
    const approval = route && approvalOf(entry, route, standings, machine);
    return { ...found, approval: approval ?? { state: 'unapproved', observing: false } };
  });
  return { findings, problems, failure: [...standings.values()].find((value) => value instanceof Refusal) };
}

export function inspect(entry: ConfigEntry, names: Names, machine: Machine): Inspected {
  const environment = declaredEnvironment(entry, machine);
  const obstacles: Problem[] = [];
  const route = attempt(obstacles, entry.place, entry.name, () => routeOf(entry, names));
  const doubts = obstacles.map(({ message }) => message);
  if (!route && doubts.length === 0 && !entry.disabled)
    doubts.push(
      'An extension starts it, so it cannot be wrapped. Add it as a custom server, with its command.',
    );
  if (route?.launcher) doubts.push(...bypassesOf(entry, route.launcher, route.words.length === 0, machine));
  const guarded = route?.launcher !== undefined && doubts.length === 0;
  return { entry, route, guarded, loaders: loaderVariables(environment), doubts };
}
