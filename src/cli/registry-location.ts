import { resolve } from 'node:path';
import type { Command } from 'commander';
import { Home } from '../client/home.js';
import type { Location } from '../registry/store/location.js';
import { UsageError } from '../trust/errors.js';

export const DEFAULT_HOST = '127.0.0.1';
export const DEFAULT_PORT = 7465;
export const DEFAULT_URL = `http://${DEFAULT_HOST}:${DEFAULT_PORT}`;

export interface LocationOptions {
  data?: string;
  database?: string;
}

export function addLocationOptions(command: Command): Command {
  return command
    .option('--data <dir>', "the folder of a SQLite registry (or TOOLVOUCH_DATA; default: this machine's)")
    .option(
      '--database <url>',
      'a postgres:// URL (or TOOLVOUCH_DATABASE, which keeps it out of the process list)',
    );
}

/** An option beats both variables. An empty variable is unset, as Compose files leave it. */
export function locationOf(options: LocationOptions): Location {
  const { data, database } =
    options.data === undefined && options.database === undefined
      ? {
          data: process.env.TOOLVOUCH_DATA || undefined,
          database: process.env.TOOLVOUCH_DATABASE || undefined,
        }
      : options;
  if (data !== undefined && database !== undefined) {
    throw new UsageError('A registry is in one place. Give a data folder or a database URL, not both.');
  }
  if (database !== undefined) return { database };
  if (data === '') throw new UsageError('--data is empty. Name a folder.');
  // Its password would be printed in errors, and become the name of a folder.
  if (data?.includes('://'))
    throw new UsageError('A data folder is not a URL. Give the URL with --database.');
  if (data !== undefined) return { data: resolve(data) };
  const home = new Home();
  return home.findRegistryLocation() ?? { data: home.registryFolder };
}
