import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import type { Problem } from '../../hosts/config/config.js';
import { thisMachine } from '../../hosts/hosts.js';
import { scan, type ScannedEntry, type Scan } from '../../hosts/scan.js';
import { counted } from '../../snapshot/diff/names.js';
import { revealLine } from '../../snapshot/hidden.js';
import { EXIT, exitCodeOf } from '../exit.js';
import { addFiles, readConfigs } from '../hosts/configs.js';
import { addNameOption, namesOf } from '../hosts/name-option.js';
import { labelOf, launchText, pathOf, reportProblems } from '../hosts/wording.js';
import { notify, print, printJson, printTable } from '../output.js';

export default function define(command: Command): void {
  addNameOption(addFiles(command))
    .option('--json', 'print JSON')
    .action(async (files: string[], options: { name?: string[]; json?: boolean }) => {
      const names = namesOf(options.name);
      const configs = readConfigs(files);
      const result = await scan(configs, names, new Home(), thisMachine());
      if (options.json) printJson([...result.findings.map(findingJson), ...result.problems.map(problemJson)]);
      else show(result, configs.length);
      if (result.failure) notify(`toolvouch: approvals were not checked. ${result.failure.message}`);
      process.exitCode = exitCodeFor(result);
      reportProblems(result.problems);
    });
}

function exitCodeFor({ findings, failure }: Scan): number {
  const fails = ({ entry, guarded, approval }: ScannedEntry): boolean =>
    !entry.disabled && !(guarded && ['approved', 'unchecked'].includes(approval.state));
  if (findings.some(fails)) return EXIT.refused;
  return failure ? exitCodeOf(failure) : EXIT.done;
}

function show({ findings, problems }: Scan, files: number): void {
  for (const place of new Set(findings.map(({ entry }) => entry.place))) {
    const own = findings.filter(({ entry }) => entry.place === place);
    print(`${pathOf(place)}${place.host.id === 'other' ? '' : ` (${place.host.title})`}`);
    printTable(['  NAME', 'GUARDED', 'APPROVAL', 'LAUNCH'], own.map(rowOf));
    for (const finding of own)
      for (const note of notesOf(finding)) print(`  ! ${labelOf(finding.entry)}: ${revealLine(note)}`);
    print();
  }
  const active = findings.filter(({ entry }) => !entry.disabled);
  const guarded = active.filter((finding) => finding.guarded).length;
  const approved = active.filter(({ approval }) => approval.state === 'approved').length;
  const unread =
    problems.length > 0
      ? ` ${counted(problems.length, 'file or entry', 'files or entries')} could not be read.`
      : '';
  if (findings.length === 0 && unread) print(unread.trim());
  else
    print(
      `${counted(active.length, 'server')} in ${counted(files, 'file')}: ${guarded} guarded, ${approved} approved.${unread}`,
    );
  if (active.some(({ route, approval }) => route && ['unapproved', 'changed'].includes(approval.state)))
    print('File them for review with: toolvouch capture --config [FILE…]');
  if (active.some(({ route }) => route && !route.launcher)) print('Guard them with: toolvouch wrap [FILE…]');
}

function rowOf({ entry, route, guarded, approval: { state, observing } }: ScannedEntry): string[] {
  const renamed = route && route.server !== entry.name ? ` → ${route.server}` : '';
  const protection = guarded ? 'yes' : route?.launcher ? 'unsafe' : 'no';
  return [
    `  ${labelOf(entry)}${renamed}`,
    entry.disabled ? `${protection} (off)` : protection,
    observing ? `${state} (observed)` : state,
    launchText(entry, route),
  ];
}

function notesOf({ doubts, loaders, approval }: ScannedEntry): string[] {
  const loading =
    loaders.length > 0 ? [`It sets ${loaders.join(', ')}, which can load code that no approval covers.`] : [];
  return [...doubts, ...loading, ...(approval.note ? [approval.note] : [])];
}

function findingJson(finding: ScannedEntry): object {
  const { entry, route, guarded, loaders, approval } = finding;
  return {
    name: entry.name,
    server: route?.server ?? null,
    host: entry.place.host.id,
    file: entry.place.path,
    project: entry.project ?? null,
    launch: launchText(entry, route),
    disabled: entry.disabled,
    wrapped: route?.launcher !== undefined,
    guarded,
    approved: approval.state === 'unchecked' ? null : approval.state === 'approved',
    state: approval.state,
    digest: approval.digest ?? null,
    observing: approval.observing,
    variables: Object.keys(entry.env),
    loaders,
    notes: notesOf(finding),
  };
}

function problemJson({ place, name, message }: Problem): object {
  return {
    name: name ?? null,
    host: place.host.id,
    file: place.path,
    guarded: false,
    approved: null,
    error: message,
  };
}
