// What a target is on this machine: how to connect to it, its launch, and the values around it.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { describeLaunch } from '../snapshot/launch.js';
import { machineValues } from '../snapshot/machine.js';
import { secretValuesOf } from '../snapshot/secrets.js';
import type { SlotValues } from '../snapshot/slots.js';
import type { Launch } from '../snapshot/snapshot.js';
import { UsageError } from '../trust/errors.js';
import type { CommandTarget, Connection, ConnectionEvents, Target } from './connection.js';

export type Connect = (events: ConnectionEvents) => Connection;

export async function connectorOf(target: Target, stderr: 'inherit' | 'ignore'): Promise<Connect> {
  if ('url' in target) {
    const { connectHttp } = await import('./http/connect.js');
    return (events) => connectHttp(target, events);
  }
  const { connectStdio } = await import('./stdio.js');
  return (events) => connectStdio(target, events, stderr);
}

export function launchOf(target: Target): Launch {
  if (!('url' in target)) {
    if (!target.command)
      throw new UsageError('The target has neither a command nor a URL. Give one of them.');
    return { command: target.command, args: target.args ?? [] };
  }
  if (!URL.canParse(target.url) || !/^https?:$/.test(new URL(target.url).protocol)) {
    throw new UsageError("The server's URL must start with https:// or http://.");
  }
  return { url: new URL(target.url).href };
}

export function machineOf({ cwd, env }: Pick<CommandTarget, 'cwd' | 'env'> = {}): SlotValues {
  return machineValues({
    cwd: () => (cwd && existsSync(cwd) ? realpathSync(cwd) : process.cwd()),
    home: () => env?.HOME ?? homedir(),
    hostname,
    timezone: () => env?.TZ ?? process.env.TZ ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
  });
}

export interface Surroundings {
  /** The launch as a snapshot holds it. */
  launch: Launch | null;
  machine: SlotValues;
  /** Values that no snapshot may hold. */
  secrets: string[];
}

/** `named` are values that the user says are secret. */
export function surroundingsOf(target: Target, named: readonly string[] = []): Surroundings {
  const given = 'url' in target ? target.headers : target.env;
  const known = [...named, ...secretValuesOf(process.env), ...secretValuesOf(given ?? {})];
  const machine = machineOf('url' in target ? {} : target);
  const { template, secrets } = describeLaunch(launchOf(target), {
    home: machine.get('home'),
    secrets: known,
    isFolder: (path) => existsSync(path) && statSync(path).isDirectory(),
  });
  // A password such as `postgres` is also a word that honest descriptions use.
  return {
    launch: template,
    machine,
    secrets: [...known, ...secrets.filter((secret) => !/^(?:.{0,7}|[a-z]{0,11})$/i.test(secret))],
  };
}
