import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { MONITOR_INTERVAL_MS, MONITOR_PATIENCE_MS } from '../../audit/limits.js';
import { Misconduct } from '../../audit/monitor/misconduct.js';
import { Monitor } from '../../audit/monitor/monitor.js';
import { registryOf } from '../../client/api/from-home.js';
import { RegistryError } from '../../client/api/registry-error.js';
import { Home } from '../../client/home.js';
import { parseDuration } from '../../signing/duration.js';
import { counted } from '../../snapshot/diff/names.js';
import { DAY_MS } from '../../time/units.js';
import { writing } from '../files.js';
import { notify, print, printJson } from '../output.js';

/** A timer cannot wait much longer. */
const MAX_INTERVAL_MS = 24 * DAY_MS;

interface Options {
  dir?: string;
  interval?: string;
  once?: boolean;
  json?: boolean;
}

export default function monitor(command: Command): void {
  command
    .option('--dir <folder>', 'where to keep the copy of the log (default: `monitor` in TOOLVOUCH_HOME)')
    .option('--interval <duration>', 'the pause between rounds (default: 1m)')
    .option('--once', 'check once, and exit')
    .option('--json', 'print each result as JSON')
    .action(async (options: Options) => {
      const { interval } = options;
      const pause =
        interval === undefined ? MONITOR_INTERVAL_MS : parseDuration(interval, '--interval') * 1000;
      const home = new Home();
      const folder = options.dir ?? join(home.folder, 'monitor');
      const watching = await writing(folder, () => Monitor.open(folder, registryOf(home), home.trust()));
      try {
        await writing(folder, () => watch(watching, Math.min(pause, MAX_INTERVAL_MS), options));
      } catch (error) {
        if (!(error instanceof Misconduct)) throw error;
        const { kind, message } = error;
        if (options.json) printJson({ sound: false, kind, message, evidence: watching.evidenceFile });
        else print(`Give your security team the evidence in ${watching.evidenceFile}.`);
        throw error;
      } finally {
        await watching.close();
      }
    });
}

async function watch(watching: Monitor, pause: number, { once, json }: Options): Promise<void> {
  for (let told, failingSince; ;) {
    try {
      const round = await watching.round();
      const { entries, statuses } = round;
      if (json && entries !== told) printJson({ sound: true, ...round });
      else if (entries !== told) {
        print(
          `${new Date().toISOString()} The log is sound at size ${entries}, and agrees with the status of ${counted(statuses, 'server')}.`,
        );
      }
      if (once) return;
      [told, failingSince] = [entries, undefined];
    } catch (error) {
      // A registry that shuts the monitor out must not go unnoticed for ever.
      failingSince ??= Date.now();
      const mayPass = error instanceof RegistryError && ![401, 403].includes(error.status);
      if (once || !mayPass || Date.now() - failingSince >= MONITOR_PATIENCE_MS) throw error;
      notify(`${new Date().toISOString()} Could not check. ${error.message}`);
      told = undefined;
    }
    await sleep(pause);
  }
}
