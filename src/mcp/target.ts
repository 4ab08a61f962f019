// What a target is on this machine: how to connect to it, its launch, and the values around it.
import { existsSync, realpathSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { describeLaunch } from '../snapshot/launch.js';
import { machineValues } from '../snapshot/machine.js';
import { findSecrets, secretValuesOf } from '../snapshot/secrets.js';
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

/** `named` are values that the user says are secret, and `paths` are arguments that may be any path. */
export function surroundingsOf(
  target: Target,
  named: readonly string[] = [],
  paths: readonly string[] = [],
): Surroundings {
  const machine = machineOf('url' in target ? {} : target);
  const context = { home: machine.get('home'), secrets: [...named, ...variableSecretsOf(target)], paths };
  return {
    launch: describeLaunch(launchOf(target), context),
    machine,
    secrets: [...named, ...secretsOf(target)],
  };
}

export function secretsOf(target: Target): string[] {
  const words = 'url' in target ? [target.url] : (target.args ?? []);
  const inLaunch = words.flatMap((word, index) =>
    findSecrets(word, words[index - 1] ?? '', []).map(({ start, end }) => word.slice(start, end)),
  );
  // A password such as `postgres` is also a word that honest descriptions use.
  return [
    ...variableSecretsOf(target),
    ...inLaunch.filter((secret) => !/^(?:.{0,7}|[a-z]{0,11})$/i.test(secret)),
  ];
}

function variableSecretsOf(target: Target): string[] {
  return [process.env, ('url' in target ? target.headers : target.env) ?? {}].flatMap(secretValuesOf);
}
