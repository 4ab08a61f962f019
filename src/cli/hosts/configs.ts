// The config files that a command was given, or finds.
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { readConfig, type Config } from '../../hosts/config/config.js';
import { findConfigs } from '../../hosts/discover.js';
import { thisMachine } from '../../hosts/hosts.js';

export function addFiles(command: Command): Command {
  return command.argument(
    '[file...]',
    "config files, or folders to search (default: your editors' files and this project's)",
  );
}

export function readConfigs(named: readonly string[]): Config[] {
  const paths = named.map((name) => resolve(name));
  return findConfigs(named, thisMachine())
    .map(readConfig)
    .map((config) => {
      // Hosts do leave empty files about, but one that a person names is more likely a copy that failed.
      const { place, text, problems } = config;
      if (!paths.includes(place.path) || text.trim() !== '' || problems.length > 0) return config;
      return {
        ...config,
        problems: [{ place, name: undefined, message: 'It is empty. Check that it is the right file.' }],
      };
    });
}

/** People link one file into several hosts' places. It is changed once, and as a project's file if it is one. */
export function readDistinctConfigs(named: readonly string[]): Config[] {
  const distinct = new Map<string, Config>();
  for (const config of readConfigs(named)) {
    const { path, project } = config.place;
    const real = existsSync(path) ? realpathSync(path) : path;
    const known = distinct.get(real);
    if (!known || (known.place.project === undefined && project !== undefined)) distinct.set(real, config);
  }
  return [...distinct.values()];
}
