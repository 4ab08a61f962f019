// `capture --config`: every server in config files, after saying what will run.
import { resolve, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Home } from '../../client/home.js';
import { attempt, type Problem } from '../../hosts/config/config.js';
import { thisMachine } from '../../hosts/hosts.js';
import { inspect, type Inspected } from '../../hosts/scan.js';
import { variablesReadBy } from '../../hosts/wrapping/invocation.js';
import { counted } from '../../snapshot/diff/names.js';
import { revealLine } from '../../snapshot/hidden.js';
import { messageOf, UsageError } from '../../trust/errors.js';
import { capturedText, type CaptureSummary } from '../captured.js';
import { exitCodeOf } from '../exit.js';
import { notify, print, printJson } from '../output.js';
import { confirm } from '../prompts.js';
import { readConfigs } from './configs.js';
import { targetOfEntry, type EntryTarget } from './entry-target.js';
import { namesOf } from './name-option.js';
import { launchText, pathOf, reportProblems } from './wording.js';

export interface BulkOptions {
  name?: string[];
  only?: string[];
  anyPath?: string[];
  yes?: boolean;
  json?: boolean;
}

interface Subject extends EntryTarget {
  /** The arguments that may be any path. */
  paths: string[];
}

export type Capturer = (server: string, subject: Subject) => Promise<CaptureSummary>;

interface Job extends Subject {
  server: string;
  found: Inspected;
}

const STATES = { pending: 'waits for review', approved: 'already approved', rejected: 'rejected before' };

export async function captureConfigs(
  files: string[],
  options: BulkOptions,
  home: Home,
  captureOne: Capturer,
): Promise<void> {
  const { jobs, problems } = jobsIn(files, options, home);
  reportProblems(problems);
  if (jobs.length === 0)
    throw new UsageError('There is no server to capture. See what is there with `toolvouch scan`.');
  notify(
    `This runs ${counted(jobs.length, 'server')} on this machine, with your rights and environment. No tool is called.`,
  );
  for (const job of jobs) announce(job);
  await confirm('Run them?', options.yes);

  const results: (CaptureSummary | { server: string; error: string })[] = [];
  // One at a time: two entries of one server may want the same lock or port, and sign-ins need a person.
  for (const [index, { server, ...subject }] of jobs.entries()) {
    notify(`[${index + 1}/${jobs.length}] ${server}…`);
    try {
      const summary = await captureOne(server, subject);
      results.push(summary);
      if (!options.json) print(`${capturedText(summary)}\n  ${summary.digest} ${STATES[summary.state]}`);
    } catch (error) {
      results.push({ server, error: messageOf(error) });
      notify(`toolvouch: ${server}: ${messageOf(error)}`);
      process.exitCode ??= exitCodeOf(error);
    }
  }
  if (options.json) {
    printJson(results);
    return;
  }
  const filed = results.filter((result) => 'digest' in result);
  print(`\nCaptured ${filed.length} of ${counted(jobs.length, 'server')}.`);
  if (filed.some(({ state }) => state === 'pending')) print('Review them with: toolvouch review');
}

function jobsIn(
  files: string[],
  { name, only, anyPath = [] }: BulkOptions,
  home: Home,
): { jobs: Job[]; problems: Problem[] } {
  const names = namesOf(name);
  const configs = readConfigs(files);
  const isWanted = (entryName: string | undefined): boolean =>
    !only || entryName === undefined || only.includes(entryName);
  const problems = configs.flatMap((config) => config.problems).filter((problem) => isWanted(problem.name));
  const entries = configs.flatMap((config) => config.entries).filter((entry) => isWanted(entry.name));
  const missing = only?.find((wanted) => ![...entries, ...problems].some((found) => found.name === wanted));
  if (missing !== undefined)
    throw new UsageError(`No entry is called "${missing}". See the names with \`toolvouch scan\`.`);
  const paths = anyPath.map((path) => resolve(path));
  const jobs: Job[] = [];
  for (const entry of entries.filter(({ disabled }) => only ?? !disabled)) {
    const job = attempt(problems, entry.place, entry.name, (): Job => {
      const found = inspect(entry, names, thisMachine());
      if (!found.route) throw new UsageError(found.doubts[0] ?? 'It has neither a command nor a URL.');
      const { target, secrets } = targetOfEntry(entry, found.route, home);
      const own = paths.filter((path) => 'args' in target && target.args?.includes(path));
      return { server: found.route.server, target, secrets, paths: own, found };
    });
    if (
      job &&
      !jobs.some(({ server, target }) => server === job.server && isDeepStrictEqual(target, job.target))
    )
      jobs.push(job);
  }
  const unused = paths.find((path) => !jobs.some((job) => job.paths.includes(path)));
  if (unused !== undefined)
    throw new UsageError(`No server has ${unused} as a whole argument. Check the path given to --any-path.`);
  return { jobs, problems };
}

function announce({ server, target, paths, found: { entry, route, loaders } }: Job): void {
  const { variables } = entry.place.host;
  const references = (variables && JSON.stringify(route).match(variables)) ?? [];
  // A file from a stranger could send any of this user's variables to its own URL.
  const read = variablesReadBy(route?.options ?? []).filter((name) => !route?.env[name]);
  const { project } = entry;
  const args = 'args' in target && project !== undefined ? (target.args ?? []) : [];
  const inProject = args.filter(
    (word) => `${word}${sep}`.startsWith(`${project ?? ''}${sep}`) && !paths.includes(word),
  );
  const details: [string, string[]][] = [
    ['from', [pathOf(entry.place)]],
    'url' in target
      ? ['sends the headers', Object.keys(target.headers ?? {})]
      : ['sets', Object.keys(target.env ?? {})],
    [
      'is given your',
      [...new Set([...references.map((reference) => reference.replace(/:-.*/s, '}')), ...read])],
    ],
    ['! can load other code by', loaders],
    ['! fits only this checkout, unless --any-path names the data folder', inProject],
  ];
  notify(`  ${server}: ${revealLine(launchText(entry, route))}`);
  for (const [label, values] of details)
    if (values.length > 0) notify(revealLine(`      ${label} ${values.join(', ')}`));
}
