import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { openStanding } from '../../client/status/source.js';
import { attempt, type Problem } from '../../hosts/config/config.js';
import { thisMachine } from '../../hosts/hosts.js';
import { scan, type ScannedEntry } from '../../hosts/scan.js';
import { launchOf } from '../../mcp/target.js';
import { revealLine } from '../../snapshot/hidden.js';
import { canonical } from '../../snapshot/json.js';
import { checkServerName } from '../../trust/names.js';
import { Refusal } from '../../trust/refusal.js';
import { check, type Check } from '../doctor/check.js';
import { checkConfigs } from '../doctor/configs.js';
import { checkLive, checkStanding } from '../doctor/server.js';
import { checkSetUp } from '../doctor/set-up.js';
import { EXIT } from '../exit.js';
import { readConfigs } from '../hosts/configs.js';
import { targetOfEntry, type EntryTarget } from '../hosts/entry-target.js';
import { problemText } from '../hosts/wording.js';
import { print, printJson } from '../output.js';
import { addTarget, targetOf, type TargetOptions } from '../target.js';

export default function define(command: Command): void {
  addTarget(command, '[SERVER [--url URL | -- COMMAND [ARG…]]] [options]', '[server]')
    .option('--json', 'print JSON')
    .action(
      async (server: string | undefined, words: string[], options: TargetOptions & { json?: boolean }) => {
        const home = new Home();
        const hasTarget = words.length > 0 || (options.url ?? options.urlEnv) !== undefined;
        if (server !== undefined || hasTarget) checkServerName(server ?? '');
        const given = hasTarget ? { target: targetOf(words, options, home), secrets: [] } : undefined;
        const checks: Check[] = [];
        for await (const found of examine(home, server, given)) {
          checks.push(found);
          if (!options.json)
            print(`${found.result.padEnd(8)} ${found.subject.padEnd(11)} ${revealLine(found.message)}`);
        }
        if (options.json) printJson(checks);
        if (checks.some(({ result }) => result === 'problem')) process.exitCode = EXIT.refused;
      },
    );
}

async function* examine(
  home: Home,
  server: string | undefined,
  given: EntryTarget | undefined,
): AsyncGenerator<Check> {
  let isSetUp = true;
  for await (const found of checkSetUp(home)) {
    isSetUp &&= !(found.subject === 'trust file' && found.result === 'problem');
    yield found;
  }
  const machine = thisMachine();
  const all = await scan(given ? [] : readConfigs([]), new Map(), home, machine);
  const findings = all.findings.filter(
    ({ entry, route }) => server === undefined || [entry.name, route?.server].includes(server),
  );
  const problems = all.problems.filter(
    ({ name }) => server === undefined || name === undefined || name === server,
  );
  yield* checkConfigs({ ...all, findings, problems }, machine, server !== undefined);
  if (server === undefined) {
    if (isSetUp && all.failure)
      yield check('status', 'problem', `${all.failure.message} (${all.failure.code})`);
  } else if (isSetUp) {
    // People know a server by its entry's name.
    const name = findings.find(({ route }) => route?.server === server)
      ? server
      : (findings[0]?.route?.server ?? server);
    yield* examineServer(name, home, given, findings);
  }
}

async function* examineServer(
  server: string,
  home: Home,
  given: EntryTarget | undefined,
  findings: ScannedEntry[],
): AsyncGenerator<Check> {
  const source = openStanding({ server, home });
  try {
    const standing = await source.load();
    yield* checkStanding(server, standing, home);
    if (standing.approved.length === 0) return;
    const problems: Problem[] = [];
    // Only what an editor would start through the guard, and with no code of its own loaded.
    const targets = given
      ? [given]
      : findings.flatMap(({ entry, route, guarded, loaders }) =>
          route && guarded && loaders.length === 0 && !entry.disabled
            ? (attempt(problems, entry.place, entry.name, () => targetOfEntry(entry, route, home)) ?? [])
            : [],
        );
    for (const problem of problems) yield check('server', 'unknown', problemText(problem));
    const distinct = new Map(targets.map((one) => [canonical(launchOf(one.target)), one]));
    for (const one of distinct.values()) yield await checkLive(server, one, source);
    if (targets.length === 0 && problems.length === 0)
      yield check('server', 'unknown', 'To check what it shows now, add `--url URL` or `-- COMMAND [ARG…]`.');
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    yield check('status', 'problem', `${error.message} (${error.code})`);
  } finally {
    source.close();
  }
}
