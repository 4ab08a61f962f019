// What is wrong with the editors' config files.
import type { Machine } from '../../hosts/hosts.js';
import type { ScannedEntry, Scan } from '../../hosts/scan.js';
import { findOnPath, PORTABLE } from '../../hosts/wrapping/launcher.js';
import { counted } from '../../snapshot/diff/names.js';
import { problemText } from '../hosts/wording.js';
import { check, type Check } from './check.js';

/** `isExplained` says that other checks follow, which explain why the server is not approved. */
export function* checkConfigs(
  { findings, problems }: Scan,
  machine: Machine,
  isExplained: boolean,
): Generator<Check> {
  for (const problem of problems) yield check('config', 'problem', problemText(problem));
  const active = findings.filter(({ entry }) => !entry.disabled);
  const faults = active.flatMap((finding) => faultsOf(finding, machine, isExplained));
  yield* faults;
  if (active.length > 0 && faults.length === 0 && problems.length === 0)
    yield check('config', 'ok', `${counted(active.length, 'entry', 'entries')}, all guarded.`);
}

function faultsOf(
  { entry, route, doubts, approval }: ScannedEntry,
  machine: Machine,
  isExplained: boolean,
): Check[] {
  const about = (result: Check['result'], message: string): Check =>
    check('config', result, problemText({ place: entry.place, name: entry.name, message }));
  if (!route?.launcher) return [about('warning', doubts[0] ?? 'It is not guarded. Run `toolvouch wrap`.')];
  const faults = doubts.map((doubt) => about('problem', doubt));
  if (PORTABLE.includes(entry.words[0] ?? '') && !findOnPath('toolvouch', machine))
    faults.push(about('problem', 'It needs `toolvouch` on PATH, and there is none. Install it globally.'));
  if (!['approved', 'unchecked'].includes(approval.state)) {
    const cause = approval.note ?? `It is ${approval.state}.`;
    const next = isExplained ? '' : ` See \`toolvouch doctor ${route.server}\`.`;
    faults.push(about(approval.observing ? 'warning' : 'problem', cause + next));
  }
  return faults;
}
