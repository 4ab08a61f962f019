import type { Command } from 'commander';
import { repeated } from '../repeated.js';

export function addNameOption(command: Command): Command {
  return command.option(
    '--name <entry=server>',
    "an entry's name in the registry, where the two differ (repeatable)",
    repeated,
  );
}
